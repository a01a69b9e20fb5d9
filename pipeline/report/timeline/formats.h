/* The files that timelines are written as. Several are stacked on one scale. */
#ifndef SL_REPORT_TIMELINE_FORMATS_H
#define SL_REPORT_TIMELINE_FORMATS_H

#include "report/timeline/timeline.h"

#include <stdio.h>

/* Finished timelines of one config under several schedules, or of configs that ran together. */
typedef struct {
    const char *title;
    const sl_timeline *timelines;
    int count;
} sl_trace;

typedef sl_status sl_trace_writer(FILE *out, const sl_trace *trace, sl_error *err);

sl_trace_writer sl_trace_write_chrome, sl_trace_write_page, sl_trace_write_picture;

#endif
