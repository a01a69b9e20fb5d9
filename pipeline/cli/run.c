#include "cli/commands.h"

#include "cli/console.h"
#include "report/summary.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static sl_status fail_report(const char *path, sl_error *err)
{
    return sl_fail(err, NULL, "--report: cannot write '%s': %s", path, strerror(errno));
}

/* Proves that the report can be written, but leaves a file that is there as it is. */
static sl_status open_report(const char *path, FILE **report, sl_error *err)
{
    *report = strcmp(path, "-") == 0 ? stdout : fopen(path, "ae");
    return *report ? SL_OK : fail_report(path, err);
}

static sl_status write_report(FILE *report, const char *path, const sl_summary *summary,
                              sl_error *err)
{
    if (report == stdout)
        return sl_summary_write_json(report, summary, err);
    struct stat file;
    bool failed = fstat(fileno(report), &file) != 0 ||
                  (S_ISREG(file.st_mode) && ftruncate(fileno(report), 0) != 0);
    const sl_status status = failed ? SL_OK : sl_summary_write_json(report, summary, err);
    failed |= ferror(report) != 0;
    failed |= fclose(report) != 0;
    return failed ? fail_report(path, err) : status;
}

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

static sl_status run_loaded(const sl_arguments *arguments, sl_pipeline *pipeline, sl_error *err)
{
    const char *path = sl_argument(arguments, SL_FLAG_REPORT);
    FILE *report = NULL;
    if (path)
        SL_TRY(sl_graph_check_output(pipeline->graph, "--report", path, err));
    SL_TRY(sl_pipeline_plan(pipeline, err));
    SL_TRY(drop_wait(arguments, pipeline->plan, err));
    if (path)
        SL_TRY(open_report(path, &report, err));

    const sl_run_params params = sl_console_run_params(arguments);
    sl_run_result result;
    const sl_status status = sl_pipeline_run(pipeline, &params, &result, err);
    sl_console_erase_progress();

    const sl_summary summary = {pipeline->plan, pipeline->backend, &result, status, err->message};
    const bool ended_well = result.started && (status == SL_OK || status == SL_STOPPED);
    if (ended_well && !sl_argument(arguments, SL_FLAG_QUIET))
        sl_summary_write_text(stderr, &summary);
    sl_error unwritten = {0};
    if (!report || write_report(report, path, &summary, &unwritten) == SL_OK)
        return status;
    if (status == SL_FAILED || status == SL_REFUSED)
        fprintf(stderr, "%s\n", err->message); /* both failures are worth knowing */
    *err = unwritten;
    return err->status;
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
