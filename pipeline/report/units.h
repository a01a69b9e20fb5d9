/* Numbers as people read them. Each returns its text by value, to be used in place. */
#ifndef SL_REPORT_UNITS_H
#define SL_REPORT_UNITS_H

#include "slipstream/stage.h"

typedef struct {
    char text[64];
} sl_figure;

sl_figure sl_figure_count(int64_t count);                   /* "1,048,576" */
sl_figure sl_figure_things(int64_t count, const char *one); /* "1 frame", "2,000 frames" */
sl_figure sl_figure_scaled(double value,
                           const char *unit); /* "2.4 MHz", "713 kB/s"; no unit: "2.4M" */
sl_figure sl_figure_bytes(size_t bytes);      /* "512 B", "1.5 MiB" */
sl_figure sl_figure_seconds(double seconds);  /* "3.2 ms", "4 min 05 s" */

#endif
