/* The ready configs that come with the program. */
#ifndef SL_CLI_READY_H
#define SL_CLI_READY_H

#include "base/error.h"

/* Gives the path, from malloc, of the config that `word` means: itself if it is a file or has a
 * slash or a dot, and otherwise the ready one of that name. */
sl_status sl_ready_config_find(const char *word, char **path, sl_error *err);

/* Their names, each after a space. */
typedef struct {
    char text[1024];
} sl_ready_names;
sl_ready_names sl_ready_config_names(void);

#endif
