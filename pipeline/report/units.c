#include "report/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

sl_figure sl_figure_count(int64_t count)
{
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    sl_figure figure = {0};
    char *end = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return figure;
}

sl_figure sl_figure_things(int64_t count, const char *one)
{
    sl_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.30s %.30s%s", sl_figure_count(count).text, one,
             count == 1 ? "" : "s");
    return figure;
}

/* Three digits, and the first of the prefixes, each `step` times the last, that makes room. */
static sl_figure with_prefix(double value, double step, const char *const *prefix, const char *unit)
{
    for (; fabs(value) >= 999.5 && prefix[1]; prefix++)
        value /= step;
    sl_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3g%s%s%s", value, *unit ? " " : "", *prefix, unit);
    return figure;
}

sl_figure sl_figure_scaled(double value, const char *unit)
{
    return with_prefix(value, 1000, (const char *[]){"", "k", "M", "G", "T", NULL}, unit);
}

sl_figure sl_figure_bytes(size_t bytes)
{
    return with_prefix((double)bytes, 1024, (const char *[]){"", "Ki", "Mi", "Gi", "Ti", NULL},
                       "B");
}

sl_figure sl_figure_seconds(double seconds)
{
    if (seconds < 59.5)
        return with_prefix(seconds * 1e6, 1000, (const char *[]){"u", "m", "", NULL}, "s");
    const bool hours = seconds >= 3599.5;
    const double parts = rint(hours ? seconds / 60 : seconds);
    sl_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.9g %s %02.0f %s", floor(parts / 60),
             hours ? "h" : "min", fmod(parts, 60), hours ? "min" : "s");
    return figure;
}
