/* How a run went: a few lines for people, and a report for programs. */
#ifndef SL_REPORT_SUMMARY_H
#define SL_REPORT_SUMMARY_H

#include "run/run.h"

#include <stdio.h>

typedef struct {
    const char *config;
    const sl_plan *plan; /* NULL if it failed before it had one */
    const sl_backend *backend;
    const sl_run_result *result;
    sl_error error; /* or SL_OK */
} sl_summary;

static inline bool sl_summary_has_failed(const sl_summary *summary)
{
    return summary->error.status == SL_FAILED || summary->error.status == SL_REFUSED;
}

/* Of configs that ran together: the first of those that ended worst. */
const sl_summary *sl_summaries_worst(const sl_summary *summaries, int count);

/* The line that names the device, and says why `auto` took the CPU. */
void sl_summary_write_device(FILE *out, const sl_backend *backend);

void sl_summary_write_text(FILE *out, const sl_summary *summary);
sl_status sl_summaries_write_json(FILE *out, const sl_summary *summaries, int count, sl_error *err);

#endif
