/* What one slot holds of a loop's body. */
#ifndef SL_LOOP_SLOT_H
#define SL_LOOP_SLOT_H

#include "backend/backend.h"
#include "loop/layout.h"
#include "slipstream/body.h"

struct sl_body {
    const sl_vertex *loop;
    char *scratch;
    sl_body_layout layout;

    sl_recording *recording; /* on the GPU, for batches of `recorded_steps` */
    int64_t recorded_steps;

    int prepared; /* the nodes before this one */
    void *handles[];
};

/* repeat.c */
bool sl_gpu_can_repeat(void);
void sl_body_forget(sl_body *body);

#endif
