#include "api/compare.h"

#include "api/stand_ins.h"

#include <stdlib.h>

typedef enum { TO_TIME, TO_CHECK } purpose;

static const sl_stand_in *stand_in_of(const sl_entrant *e, int n)
{
    return sl_stand_in_of(e->instance->graph, n);
}

static void release_entrant(sl_entrant *e)
{
    sl_instance_destroy(e->instance);
    free(e->stand_ins);
    e->instance = NULL;
    e->stand_ins = NULL;
}

typedef struct {
    sl_instance_params params;
    const sl_run_params *run;
    sl_schedule_kind schedule;
    int64_t batch;       /* as the first plan has it: float sums depend on it in their last bits */
    sl_entrant expected; /* the check of the first schedule */
} referee;

static sl_status plan_entrant(referee *r, sl_entrant *e, purpose why, sl_error *err)
{
    sl_instance *instance;
    SL_TRY(sl_instance_load(&r->params, &instance, err));
    e->instance = instance;
    SL_TRY(sl_stand_ins_place(instance->graph, why == TO_CHECK, &e->stand_ins, err));
    e->instance->settings.schedule = r->schedule;
    if (r->batch > 0)
        e->instance->settings.batch = r->batch;
    return sl_instance_plan(e->instance, err);
}

static sl_status run_entrant(referee *r, sl_entrant *e, purpose why, sl_error *err)
{
    SL_TRY(plan_entrant(r, e, why, err));
    return sl_instance_run(e->instance, r->run, &e->result, err);
}

static sl_status trace_entrant(referee *r, sl_entrant *e, sl_timeline *timeline, sl_error *err)
{
    sl_run_params traced = *r->run;
    sl_run_result result;
    SL_TRY(plan_entrant(r, e, TO_TIME, err));
    SL_TRY(sl_timeline_start(timeline, e->instance->plan, e->instance->backend, &traced, err));
    SL_TRY(sl_instance_run(e->instance, &traced, &result, err));
    return sl_timeline_finish(timeline, &result, err);
}

static sl_status check_entrant(referee *r, sl_entrant *e, sl_error *err)
{
    const sl_graph *graph = e->instance->graph;
    sl_entrant checked = {0};
    const sl_status status = run_entrant(r, &checked, TO_CHECK, err);
    for (int n = graph->count - 1; n >= 0 && status == SL_OK; n--)
        if (stand_in_of(&checked, n)->digest != stand_in_of(&r->expected, n)->digest)
            e->differing = graph->vertices[n]->node.name;
    release_entrant(&checked);
    return status;
}

/* Settles the batch, and takes the digests of `serial`. */
static sl_status set_terms(referee *r, sl_contest *contest, sl_error *err)
{
    sl_entrant roomiest = {0}; /* a batch that fits several slots fits every schedule */
    r->schedule = SL_SCHEDULE_SLOTS;
    sl_status status = plan_entrant(r, &roomiest, TO_CHECK, err);
    if (status == SL_OK) {
        r->batch = roomiest.instance->plan->batch;
        status = sl_compare_check(roomiest.instance->graph, err);
    }
    release_entrant(&roomiest);
    SL_TRY(status);

    r->schedule = SL_SCHEDULE_SERIAL;
    SL_TRY(run_entrant(r, &r->expected, TO_CHECK, err));
    for (int n = 0; n < r->expected.instance->graph->count; n++)
        contest->compared_bytes += stand_in_of(&r->expected, n)->bytes;
    return SL_OK;
}

static sl_status time_entrant(referee *r, sl_entrant *e, sl_error *err)
{
    sl_entrant timed = {0};
    const sl_status status = run_entrant(r, &timed, TO_TIME, err);
    e->result = timed.result;
    release_entrant(&timed);
    return status;
}

static sl_status hold_contest(referee *r, sl_contest *contest, sl_error *err)
{
    const sl_client *client = r->params.client;
    contest->mute.stop = client ? client->stop : NULL;
    r->params.client = &contest->mute;
    r->params.tries_schedules = true;
    SL_TRY(set_terms(r, contest, err));
    for (int n = 0; n < SL_ENTRANTS; contest->count = ++n) {
        sl_entrant *e = &contest->entrants[n];
        r->schedule = (sl_schedule_kind)(SL_SCHEDULE_SERIAL + n);
        r->params.client = n == 0 ? client : &contest->mute;
        SL_TRY(trace_entrant(r, e, &contest->timelines[n], err));
        r->params.client = &contest->mute;
        SL_TRY(n > 0 ? check_entrant(r, e, err) : SL_OK);
        SL_TRY(time_entrant(r, e, err));
    }
    return SL_OK;
}

sl_status sl_compare_check(const sl_graph *graph, sl_error *err)
{
    const sl_node *live = sl_graph_find_one_off(graph), *endless = NULL;
    if (live)
        return sl_refuse(err, live,
                         "is live, but compare reads its input many times; save it to a file");
    bool ends = false;
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *v = graph->vertices[n];
        const sl_source *source = &v->node.source;
        if (v->node.stage->role != SL_SOURCE)
            continue;
        if (sl_source_is_endless(source))
            endless = &v->node;
        else
            ends = true;
    }
    return ends ? SL_OK : sl_refuse(err, endless, "never ends, so compare could not finish");
}

sl_status sl_compare(const sl_instance_params *params, const sl_run_params *run,
                     sl_contest *contest, sl_error *err)
{
    *contest = (sl_contest){0};
    referee r = {.params = *params, .run = run};
    const sl_status status = hold_contest(&r, contest, err);
    release_entrant(&r.expected);
    return status;
}

void sl_contest_release(sl_contest *contest)
{
    for (int n = 0; n < SL_ENTRANTS; n++) {
        sl_timeline_release(&contest->timelines[n]);
        release_entrant(&contest->entrants[n]);
    }
}
