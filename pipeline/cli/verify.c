#include "cli/commands.h"

#include "api/comparison.h"
#include "api/verify.h"
#include "cli/console.h"
#include "report/summary.h"
#include "report/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void print_verdict(const sl_graph *graph, const sl_verdict *v, int width)
{
    printf("%-8s  %-*s  ", v->differs ? "DIFFERS" : "ok", width, v->node->name);
    if (v->differs) {
        printf("first in frame %" PRId64 " of %s", v->first_frame,
               sl_graph_edge_name(graph, v->edge).text);
        if (isfinite(v->error))
            printf(", by up to %.2g of the peak; the limit is %g", v->error, SL_TOLERANCE);
    } else if (v->frames == 0) {
        printf("made no frames, so nothing was compared");
    } else if (v->error == 0) {
        printf("%s, identical", sl_figure_things(v->frames, "frame").text);
    } else {
        printf("%s, within %.2g of the peak", sl_figure_things(v->frames, "frame").text, v->error);
    }
    putchar('\n');
}

static void print_verdicts(const sl_verification *v)
{
    const sl_backend *backend = v->instance->backend;
    int width = 0;
    for (int n = 0; n < v->count; n++)
        width = (int)sl_max(width, (int64_t)strlen(v->verdicts[n].node->name));
    sl_summary_write_device(stdout, backend);
    bool compared = false;
    for (int n = 0; n < v->count; n++) {
        print_verdict(v->instance->graph, &v->verdicts[n], width);
        compared |= v->verdicts[n].frames > 0;
    }
    if (v->count == 0)
        puts("No node computes on the device, so there was nothing to compare.");
    else if (v->differing == 0 && compared)
        puts("Every node agrees with its twin on the CPU.");
    if (v->count > 0 && !backend->target.is_gpu)
        puts("Both sides ran CPU code: no kernel was tested. For that, use --device cuda.");
}

static sl_status fail_on_difference(const sl_verification *v, sl_error *err)
{
    for (const sl_verdict *verdict = v->verdicts; verdict < v->verdicts + v->count; verdict++)
        if (verdict->differs)
            return sl_fail(err, verdict->node,
                           "on %s differs from its twin on the CPU, first in frame %" PRId64,
                           v->instance->backend->name, verdict->first_frame);
    return SL_OK;
}

sl_status sl_command_verify(const sl_arguments *arguments, sl_error *err)
{
    sl_console_catch_signals();
    const sl_run_params params = sl_console_run_params(arguments);
    sl_verification verification;
    sl_status status = sl_verify(&arguments->params, &params, &verification, err);
    sl_console_erase_progress();
    const bool ran = verification.instance && verification.instance->plan;
    if (ran && (status == SL_OK || status == SL_STOPPED)) {
        if (!sl_argument(arguments, SL_FLAG_QUIET))
            print_verdicts(&verification);
        if (verification.differing > 0) {
            *err = (sl_error){0}; /* a difference outweighs a stop */
            status = fail_on_difference(&verification, err);
        }
    }
    sl_verification_release(&verification);
    return status;
}
