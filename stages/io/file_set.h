/* The files of a glob as streams of their own, for `read`. */
#ifndef SL_IO_FILE_SET_H
#define SL_IO_FILE_SET_H

#include "io/format.h"

#include <glob.h>

/* Starts zeroed. */
typedef struct {
    glob_t found;
    int64_t *frames;
} sl_file_set;

/* Finds and claims the files that the path matches, and makes them the node's `streams`, unless
 * they are just one and another source has done so. */
sl_status sl_file_set_find(sl_file_set *set, sl_node *node, const char *pattern, sl_error *err);

/* Opens each file in turn. Leaves in `all`, which is not opened, what they have in common. */
sl_status sl_file_set_survey(sl_file_set *set, sl_reader *all, sl_error *err);

void sl_file_set_release(sl_file_set *set);

#endif
