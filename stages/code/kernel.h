/* What the files of `kernel` share. */
#ifndef SL_STAGES_KERNEL_H
#define SL_STAGES_KERNEL_H

#include "code/user.h"

typedef struct {
    const char *source, *define;
    sl_type to;
    sl_shape shape;

    /* Settled by `shape`. */
    sl_text_file file;
} kernel_options;

/* The constants, the defines and the user's file. */
void sl_kernel_write_source(const sl_node *node, sl_code *code);

#endif
