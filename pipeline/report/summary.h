/* How a run went: a few lines for people, and a report for programs. */
#ifndef SL_REPORT_SUMMARY_H
#define SL_REPORT_SUMMARY_H

#include "run/run.h"

#include <stdio.h>

typedef struct {
    const sl_plan *plan;
    const sl_backend *backend;
    const sl_run_result *result;
    sl_status status;
    const char *message; /* of the error, if it failed */
} sl_summary;

/* The line that names the device, and says why `auto` took the CPU. */
void sl_summary_write_device(FILE *out, const sl_backend *backend);

void sl_summary_write_text(FILE *out, const sl_summary *summary);
sl_status sl_summary_write_json(FILE *out, const sl_summary *summary, sl_error *err);

#endif
