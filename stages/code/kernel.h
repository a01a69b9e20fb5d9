/* What the files of `kernel` share. */
#ifndef SL_STAGES_KERNEL_H
#define SL_STAGES_KERNEL_H

#include "code/emit.h"

typedef struct {
    const char *source, *define, *columns;
    sl_type to;
    sl_shape shape;
    emit_options emit;

    /* Settled by `shape`. */
    sl_text_file file;
} kernel_options;

/* The constants, the defines and the user's file. */
void sl_kernel_write_source(const sl_node *node, sl_code *code);
/* A call of the user's function on x, y, z, w, i and `out`. A result is left in sl_result. */
void sl_kernel_write_call(const sl_node *node, sl_code *code);

#endif
