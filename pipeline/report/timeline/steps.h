/* The steps of sl_timeline_finish, in order. */
#ifndef SL_REPORT_TIMELINE_STEPS_H
#define SL_REPORT_TIMELINE_STEPS_H

#include "report/timeline/timeline.h"

/* The bars that are not empty. */
typedef struct {
    sl_bar **bars;
    int count;
} sl_bar_order;

sl_status sl_timeline_find_reasons(sl_timeline *t, sl_bar_order by_end, sl_error *err);
sl_status sl_timeline_make_lanes(sl_timeline *t, sl_bar_order by_begin, sl_error *err);
sl_status sl_timeline_measure(sl_timeline *t, sl_bar_order by_begin, sl_error *err);

#endif
