#include "cli/commands.h"

#include "cli/console.h"
#include "cli/documents.h"
#include "report/timeline/words.h"

static sl_status drop_wait(const sl_arguments *arguments, sl_plan *plan, sl_error *err)
{
    int wait;
    SL_TRY(sl_wait_to_drop(arguments, plan, &wait, err));
    if (wait != SL_NONE) {
        fprintf(stderr, "warning: wait %d is dropped, so the output may be wrong\n", wait + 1);
        sl_plan_drop_wait(plan, wait);
    }
    return SL_OK;
}

/* The critical path knows the limit better than the run's own samples do. */
static sl_status finish_timeline(sl_timeline *timeline, sl_run_result *result, sl_error *err)
{
    SL_TRY(sl_timeline_finish(timeline, result, err));
    result->limit = sl_timeline_limit(timeline);
    result->limit_node = timeline->bottleneck_node;
    return SL_OK;
}

static void print_traces(const sl_arguments *arguments, const sl_timeline *timeline)
{
    for (int n = 0; n < arguments->given[SL_FLAG_TRACE].count; n++)
        fprintf(stderr, "trace     %s\n", arguments->given[SL_FLAG_TRACE].values[n]);
    fprintf(stderr, "advice    %s\n", sl_timeline_advice(timeline).text);
}

static sl_status write_traces(const sl_arguments *arguments, const sl_timeline *timeline,
                              sl_documents *documents, sl_error *err)
{
    if (timeline->windowed)
        fprintf(stderr, "warning: %s\n", sl_timeline_window(timeline).text);
    return sl_documents_write_traces(documents, &(sl_trace){arguments->operand, timeline, 1}, err);
}

static sl_status run_planned(const sl_arguments *arguments, sl_pipeline *pipeline,
                             sl_documents *documents, sl_timeline *timeline, sl_error *err)
{
    sl_run_params params = sl_console_run_params(arguments);
    if (sl_argument(arguments, SL_FLAG_TRACE))
        SL_TRY(sl_timeline_start(timeline, pipeline->plan, pipeline->backend, &params, err));
    sl_run_result result;
    const sl_status status = sl_pipeline_run(pipeline, &params, &result, err);
    sl_console_erase_progress();

    sl_error unwritten = {0};
    const bool traced = params.trace && result.started &&
                        finish_timeline(timeline, &result, &unwritten) == SL_OK &&
                        write_traces(arguments, timeline, documents, &unwritten) == SL_OK;
    const sl_summary summary = {pipeline->plan, pipeline->backend, &result, status, err->message};
    const bool ended_well = result.started && (status == SL_OK || status == SL_STOPPED);
    if (ended_well && !sl_argument(arguments, SL_FLAG_QUIET)) {
        sl_summary_write_text(stderr, &summary);
        if (traced)
            print_traces(arguments, timeline);
    }
    sl_documents_write_report(documents, &summary, &unwritten);
    if (unwritten.status == SL_OK)
        return status;
    if (status == SL_FAILED || status == SL_REFUSED)
        fprintf(stderr, "%s\n", err->message); /* both failures are worth knowing */
    *err = unwritten;
    return err->status;
}

static sl_status run_loaded(const sl_arguments *arguments, sl_pipeline *pipeline, sl_error *err)
{
    SL_TRY(sl_documents_check(arguments, pipeline->graph, err));
    SL_TRY(sl_pipeline_plan(pipeline, err));
    SL_TRY(drop_wait(arguments, pipeline->plan, err));
    sl_documents documents = {0};
    sl_timeline timeline = {0};
    sl_status status = sl_documents_open(arguments, &documents, err);
    if (status == SL_OK)
        status = run_planned(arguments, pipeline, &documents, &timeline, err);
    sl_timeline_release(&timeline);
    sl_documents_close(&documents);
    return status;
}

sl_status sl_command_run(const sl_arguments *arguments, sl_error *err)
{
    sl_console_catch_signals();
    sl_pipeline *pipeline;
    SL_TRY(sl_pipeline_load(&arguments->pipeline, &pipeline, err));
    const sl_status status = run_loaded(arguments, pipeline, err);
    sl_pipeline_destroy(pipeline);
    return status;
}
