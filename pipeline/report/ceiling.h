/* The least time that a run's bytes need on the machine that a saved model describes. */
#ifndef SL_REPORT_CEILING_H
#define SL_REPORT_CEILING_H

#include "run/run.h"

typedef struct {
    const char *name; /* of what sets it, in the report; NULL with no saved model, or no bytes */
    const char *text;
    double seconds;
    double share; /* of the ceiling's rate, that the run reached */
} sl_ceiling;

sl_ceiling sl_ceiling_of(const sl_plan *plan, const sl_backend *backend,
                         const sl_run_result *result);

#endif
