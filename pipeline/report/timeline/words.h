/* A timeline in plain words, shared by its page, its picture and its JSON. */
#ifndef SL_REPORT_TIMELINE_WORDS_H
#define SL_REPORT_TIMELINE_WORDS_H

#include "report/json.h"
#include "report/timeline/timeline.h"

extern const char *const sl_waited_names[SL_WAITED_COUNT]; /* "data", "event", ... */
extern const char *const sl_uses_names[SL_USES_COUNT];     /* "reading", "upload", ... */

/* "the node [fft]", "the bus, to the device" */
sl_description sl_timeline_bottleneck(const sl_timeline *t);
/* The same, as a run's result has it. */
sl_limit sl_timeline_limit(const sl_timeline *t);
/* One sentence on what to try. */
sl_description sl_timeline_advice(const sl_timeline *t);

/* The device, and where the times come from. */
sl_description sl_timeline_device(const sl_timeline *t);
/* Which batches were kept; empty if all were. */
sl_description sl_timeline_window(const sl_timeline *t);
/* "3 of 40 missed the deadline of 2 ms" */
sl_description sl_timeline_deadline(const sl_timeline *t);
/* The node's name; for a copy or a carry, the op's. */
sl_description sl_timeline_label(const sl_timeline *t, int op);

/* The settings and the figures of the top of the page. */
json_t *sl_timeline_figures(const sl_timeline *t);

#endif
