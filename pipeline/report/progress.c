#include "report/progress.h"

#include "report/units.h"

#include <math.h>

#define ERASE_LINE "\r\033[K"

void sl_progress_draw(FILE *terminal, const sl_progress *progress)
{
    const double share = fmin(progress->share, 1);
    const double rate = progress->seconds > 0 ? (double)progress->bytes / progress->seconds : 0;
    char done[16] = "";
    char left[80] = "";
    if (share >= 0)
        snprintf(done, sizeof done, "%3.0f%%  ", floor(100 * share));
    if (share > 0)
        snprintf(left, sizeof left, "  %s left",
                 sl_figure_seconds(ceil(fmax(1, progress->seconds * (1 - share) / share))).text);
    fprintf(terminal, ERASE_LINE "%s%s  %s%s", done,
            sl_figure_things(progress->frames, "frame").text, sl_figure_scaled(rate, "B/s").text,
            left);
}

void sl_progress_erase(FILE *terminal)
{
    fputs(ERASE_LINE, terminal);
}
