#include "cli/commands.h"

#include "api/group.h"
#include "api/team/ranks.h"
#include "base/description.h"
#include "cli/console.h"
#include "cli/documents.h"
#include "report/json.h"
#include "report/timeline/words.h"

#include <math.h>
#include <stdlib.h>

/* One `run`, of one config or several. The arrays are by partner. */
typedef struct {
    const sl_arguments *arguments;
    sl_instance_params params;
    sl_group group;
    sl_documents documents;
    sl_timeline timelines[SL_MOST_PARTNERS];
    sl_summary summaries[SL_MOST_PARTNERS];
    bool traced; /* the traces were written */
} session;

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

static sl_status prepare(session *s, sl_error *err)
{
    const sl_arguments *a = s->arguments;
    if (a->operands.count > 1 && sl_argument(a, SL_FLAG_DROP_WAIT))
        return sl_refuse(err, NULL, "--drop-wait works on one config at a time");
    if (a->operands.count > 1 && s->params.ranks)
        return sl_refuse(err, NULL, "several ranks run one config at a time");
    const char *const *paths = (const char *const *)a->config_paths;
    SL_TRY(sl_group_load(&s->params, paths, a->operands.count, &s->group, err));
    for (const sl_partner *p = s->group.partners; p < s->group.partners + s->group.count; p++)
        SL_TRY(sl_documents_check(a, sl_partner_graph(p), err));
    SL_TRY(sl_group_plan(&s->group, err));
    sl_partner *partners = s->group.partners;
    for (int n = 0; n < s->group.count; n++) {
        const sl_instance *p = partners[n].instance;
        if (!p || !p->plan)
            continue;
        SL_TRY(drop_wait(a, p->plan, err));
        if (sl_argument(a, SL_FLAG_TRACE))
            SL_TRY(sl_timeline_start(&s->timelines[n], p->plan, p->backend, &partners[n].run, err));
    }
    SL_TRY(sl_json_check_memory(err)); /* or an input's description may have been misread */
    return sl_documents_open(a, &s->documents, err);
}

/* The critical path knows the limit better than the run's own samples do. */
static sl_status finish_timeline(sl_timeline *timeline, sl_run_result *result, sl_error *err)
{
    SL_TRY(sl_timeline_finish(timeline, result, err));
    result->limit = sl_timeline_limit(timeline);
    result->limit_node = timeline->bottleneck_node;
    if (timeline->windowed)
        fprintf(stderr, "warning: %s\n", sl_timeline_window(timeline).text);
    return SL_OK;
}

/* A modelled clock is not the host's, and starts at 0 in each run. */
static void line_up(sl_timeline *timelines, int count)
{
    double first = INFINITY;
    for (const sl_timeline *t = timelines; t < timelines + count; t++)
        first = t->backend->modelled ? first : fmin(first, t->result.start);
    for (sl_timeline *t = timelines; t < timelines + count; t++)
        sl_timeline_delay(t, t->backend->modelled ? 0 : t->result.start - first);
}

static sl_status write_traces(session *s, sl_error *err)
{
    sl_timeline shown[SL_MOST_PARTNERS];
    sl_description names = {{0}};
    int count = 0;
    for (int n = 0; n < s->group.count; n++) {
        sl_partner *p = &s->group.partners[n];
        if (!p->run.trace || !p->result.started)
            continue;
        SL_TRY(finish_timeline(&s->timelines[n], &p->result, err));
        shown[count] = s->timelines[n];
        shown[count].name = s->group.count > 1 ? p->name.text : shown[count].name;
        sl_text_append(&names, "%s%s", count++ ? " and " : "", p->name.text);
    }
    if (count == 0)
        return SL_OK;
    line_up(shown, count);
    const char *title = s->group.count > 1 ? names.text : s->arguments->operand;
    SL_TRY(sl_documents_write_traces(&s->documents, &(sl_trace){title, shown, count}, err));
    s->traced = true;
    return SL_OK;
}

static void print_summary(const session *s, int n)
{
    const sl_summary *summary = &s->summaries[n];
    const sl_words *traces = &s->arguments->given[SL_FLAG_TRACE];
    const sl_status status = summary->error.status;
    if (!summary->result->started || (status != SL_OK && status != SL_STOPPED))
        return;
    if (s->group.count > 1)
        fprintf(stderr, "%sconfig    %s\n", n > 0 ? "\n" : "", summary->config);
    sl_summary_write_text(stderr, summary);
    if (!s->traced)
        return;
    for (int t = 0; t < traces->count; t++)
        fprintf(stderr, "trace     %s\n", traces->values[t]);
    fprintf(stderr, "advice    %s\n", sl_timeline_advice(&s->timelines[n]).text);
}

/* One error goes up to `main`. Every other failure is worth knowing too. */
static sl_status conclude(const session *s, const sl_error *unwritten, sl_error *err)
{
    const sl_error *last = unwritten->status != SL_OK
                               ? unwritten
                               : &sl_summaries_worst(s->summaries, s->group.count)->error;
    for (const sl_summary *other = s->summaries; other < s->summaries + s->group.count; other++)
        if (sl_summary_has_failed(other) && &other->error != last)
            fprintf(stderr, "%s\n", other->error.message);
    return sl_error_keep(err, last);
}

static sl_status run_prepared(session *s, sl_error *err)
{
    const sl_run_params watch = sl_console_run_params(s->arguments);
    sl_group_run(&s->group, &watch);
    sl_console_erase_progress();

    sl_error unwritten = {0};
    write_traces(s, &unwritten);
    for (int n = 0; n < s->group.count; n++) {
        const sl_partner *p = &s->group.partners[n];
        s->summaries[n] = (sl_summary){p->path, p->instance ? p->instance->plan : NULL,
                                       p->instance ? p->instance->backend : NULL, &p->result,
                                       sl_partner_error(&s->group, p)};
        if (!sl_argument(s->arguments, SL_FLAG_QUIET))
            print_summary(s, n);
    }
    sl_documents_write_report(&s->documents, s->summaries, s->group.count, &unwritten);
    return conclude(s, &unwritten, err);
}

static sl_status run_session(const sl_arguments *arguments, sl_ranks *ranks, sl_error *err)
{
    session *s = calloc(1, sizeof *s);
    if (!s)
        return sl_out_of_memory(err);
    s->arguments = arguments;
    s->params = arguments->params;
    s->params.ranks = ranks;
    if (prepare(s, err) == SL_OK)
        run_prepared(s, err);
    for (int n = 0; n < s->group.count; n++)
        sl_timeline_release(&s->timelines[n]);
    sl_documents_close(&s->documents);
    sl_group_release(&s->group);
    free(s);
    return err->status;
}

/* Rank 0 speaks for all, and its exit status is the job's: a launcher that saw another rank fail
 * would kill it before it had closed the outputs and said why. */
static sl_status serve_rank_0(const sl_arguments *arguments, sl_ranks *ranks)
{
    const sl_client quiet = {.stop = sl_console_client.stop};
    sl_instance_params params = arguments->params;
    params.client = &quiet;
    params.ranks = ranks;
    sl_error err = {0};
    sl_instance *instance;
    if (sl_instance_create(&params, &instance, &err) == SL_OK)
        sl_instance_run(instance, &(sl_run_params){0}, &(sl_run_result){0}, &err);
    sl_instance_destroy(instance);
    sl_ranks_leave(ranks, &err);
    return SL_OK;
}

sl_status sl_command_run(const sl_arguments *arguments, sl_error *err)
{
    sl_ranks *ranks;
    SL_TRY(sl_ranks_join(&ranks, err));
    sl_console_catch_signals();
    if (ranks && ranks->own.rank > 0)
        return serve_rank_0(arguments, ranks);
    run_session(arguments, ranks, err);
    return ranks ? sl_ranks_leave(ranks, err) : err->status;
}
