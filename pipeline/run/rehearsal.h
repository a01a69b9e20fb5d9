/* Finds the shape of each launch in a batch, by recording its ops and never replaying them. */
#ifndef SL_RUN_REHEARSAL_H
#define SL_RUN_REHEARSAL_H

#include "plan/plan.h"
#include "slipstream/launch.h"

typedef struct {
    int op;
    sl_launch_shape shape;
    sl_kernel_needs needs;
} sl_launch_seen;

typedef struct {
    sl_launch_seen *launches; /* from malloc, and the caller's to free even after a failure */
    int count;
} sl_rehearsal;

/* For a first batch that is full, and the last too if the input is no longer. It allocates and
 * preloads as a run does, but opens no output. Needs a GPU. */
sl_status sl_rehearse(const sl_plan *plan, sl_backend *backend, sl_rehearsal *rehearsal,
                      sl_error *err);

#endif
