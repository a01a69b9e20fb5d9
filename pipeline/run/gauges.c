/*
 * Measures a run: its latency, its spans for a trace, and what limited it.
 *
 * Batches pile up in front of the limit. So now and then one batch is watched op by op, and the
 * limit is where those stay longest. That needs no timing events. A trace knows better, so
 * with one only the first batch is watched.
 */
#include "run/state.h"

#include <math.h>

enum { BATCHES_BETWEEN_SAMPLES = 7 };
#define SECONDS_BETWEEN_SAMPLES 2e-3

/* A scheduler that spends this share of its time in the backend's calls is itself the limit. */
#define ISSUING_SHARE 0.7

void sl_gauges_admit(sl_running *run, sl_slot *slot)
{
    sl_gauges *g = &run->gauges;
    slot->admitted = slot->seen = sl_running_now(run);
    slot->sampled =
        slot->number == 0 || (!slot->last && !run->params->trace &&
                              slot->number - g->last_sample >= BATCHES_BETWEEN_SAMPLES &&
                              slot->admitted - g->last_sample_time >= SECONDS_BETWEEN_SAMPLES);
    if (slot->sampled) {
        g->last_sample = slot->number;
        g->last_sample_time = slot->admitted;
    }
}

void sl_gauges_notice(sl_running *run, sl_slot *slot, int op)
{
    const sl_plan_op *spec = &run->plan->ops[op];
    const double now = sl_running_now(run);
    if (spec->action == SL_DO_READ && slot->turns[op].piece_count > 0 && run->backend->modelled &&
        sl_source_is_live(sl_node_of(run, spec->owner.node))) {
        sl_job *job = &slot->turns[op].pieces->errand.job; /* timed on the real clock */
        job->begin = slot->turns[op].issued;
        job->end = now;
    }
    if (slot->sampled)
        run->duties[op].stay_seconds += now - slot->seen;
    slot->seen = now;
}

static void emit(sl_running *run, sl_op_span span, double begin, double end)
{
    span.begin = begin - run->start;
    span.end = end - run->start;
    run->duties[span.op].busy_seconds += end - begin;
    if (run->params->trace)
        run->params->trace(run->params->trace_context, &span);
}

static void emit_job(sl_running *run, sl_op_span span, const sl_job *job)
{
    span.thread = job->thread;
    emit(run, span, job->begin, job->end);
}

/* When the op before it on its stream, and all that it waits for on the device, had ended. */
static double time_of_readiness(const sl_running *run, int64_t batch, int op)
{
    const sl_schedule *schedule = &run->plan->schedule;
    const int previous = run->duties[op].previous;
    double ready =
        previous == SL_NONE ? 0 : run->duties[previous].ended[(batch + (previous >= op)) % 2];
    for (int w = 0; w < schedule->seats[op].wait_count; w++) {
        const sl_wait *wait = &schedule->waits[schedule->seats[op].first_wait + w];
        ready = fmax(ready, run->duties[wait->on].ended[(batch + wait->lag) % 2]);
    }
    return ready;
}

static sl_status time_op(sl_running *run, const sl_slot *slot, int op, double overdue,
                         sl_error *err)
{
    const sl_plan_op *spec = &run->plan->ops[op];
    const sl_turn *turn = &slot->turns[op];
    const bool reads = spec->action == SL_DO_READ;
    sl_op_span span = {
        .batch = slot->number,
        .op = op,
        .runner = reads                         ? SL_ON_READER
                  : spec->action == SL_DO_WRITE ? SL_ON_WRITER
                  : spec->on_host               ? SL_ON_WORKER
                                                : SL_ON_STREAM,
        .empty = reads ? turn->piece_count == 0 : sl_command_is_empty(&turn->command),
        .replayed = turn->replayed,
        .bytes = sl_command_bytes(&turn->command),
        .issued = turn->issued - run->start,
        .due = slot->counted - run->start + run->plan->deadline_seconds,
        .overdue = overdue,
    };
    double *ended = &run->duties[op].ended[slot->number % 2];
    *ended = spec->on_host ? 0 : time_of_readiness(run, slot->number, op);
    if (span.empty) {
        emit(run, span, turn->issued, turn->issued);
    } else if (!spec->on_host) {
        double begin = *ended;
        if (!turn->queued)
            SL_TRY(run->calls->event_time(run->backend, turn->begin, &begin, err));
        SL_TRY(run->calls->event_time(run->backend, turn->end, ended, err));
        emit(run, span, begin, fmax(begin, *ended));
    } else if (!reads) {
        emit_job(run, span, &turn->errand.job);
    }
    for (int p = 0; p < turn->piece_count; p++) {
        span.piece = p;
        span.bytes = turn->pieces[p].errand.job.bytes;
        emit_job(run, span, &turn->pieces[p].errand.job);
    }
    return SL_OK;
}

sl_status sl_gauges_retire(sl_running *run, const sl_slot *slot, sl_error *err)
{
    sl_run_result *result = run->result;
    double overdue = 0;
    if (slot->frames > 0 && !slot->looks_back) {
        const double latency = sl_running_now(run) - slot->counted, us = 1e6 * latency;
        if (run->plan->deadline_seconds > 0)
            overdue = fmax(0, latency - run->plan->deadline_seconds);
        result->missed_deadlines += overdue > 0;
        const double step =
            fmin(SL_LATENCY_STEPS * log2(fmax(us, 1)), SL_LATENCY_STEPS * SL_LATENCY_OCTAVES - 1);
        run->gauges.latencies[(int)step]++;
        result->latency_us.max = fmax(result->latency_us.max, us);
        result->batches++;
        run->gauges.frames += slot->frames;
    }
    for (int op = 0; op < run->plan->op_count && sl_batch_is_timed(run, slot); op++)
        SL_TRY(time_op(run, slot, op, overdue, err));
    return SL_OK;
}

static double latency_below(const sl_running *run, double share)
{
    const double wanted = share * (double)run->result->batches;
    int step = 0;
    for (int64_t seen = run->gauges.latencies[0]; (double)seen < wanted;)
        seen += run->gauges.latencies[++step];
    return fmin(exp2((step + 0.5) / SL_LATENCY_STEPS), run->result->latency_us.max);
}

static sl_limit limit_of(const sl_plan_op *op)
{
    static const sl_limit limits[] = {
        [SL_DO_READ] = SL_LIMIT_READING, [SL_DO_UPLOAD] = SL_LIMIT_UPLOAD,
        [SL_DO_CARRY] = SL_LIMIT_NODE,   [SL_DO_DOWNLOAD] = SL_LIMIT_DOWNLOAD,
        [SL_DO_NODE] = SL_LIMIT_NODE,    [SL_DO_WRITE] = SL_LIMIT_WRITING,
    };
    return limits[op->action];
}

static void find_limit(const sl_running *run, sl_run_result *result)
{
    const sl_plan *plan = run->plan;
    if (run->gauges.issuing_seconds > ISSUING_SHARE * result->seconds && result->batches > 100) {
        result->limit = SL_LIMIT_ISSUING;
        return;
    }
    double stay[SL_LIMIT_ISSUING] = {0};
    for (int op = 0; op < plan->op_count; op++) {
        const sl_limit kind = limit_of(&plan->ops[op]);
        stay[kind] += run->duties[op].stay_seconds;
        if (stay[kind] > stay[result->limit])
            result->limit = kind;
    }
    /* The first op of a kind does the queueing for all, so their own times tell more, if known. */
    double longest = -1;
    for (int op = 0; op < plan->op_count; op++) {
        const double own = run->timed ? run->duties[op].busy_seconds : run->duties[op].stay_seconds;
        if (limit_of(&plan->ops[op]) == result->limit && own > longest) {
            longest = own;
            result->limit_node = plan->ops[op].owner.node;
        }
    }
}

void sl_gauges_sum_up(sl_running *run)
{
    sl_run_result *result = run->result;
    result->start = run->start;
    result->frames_in = run->gauges.frames;
    result->issuing_seconds = run->gauges.issuing_seconds;
    result->bytes_in = result->frames_in * run->frame_bytes;
    if (result->batches == 0)
        return;
    result->latency_us.p50 = latency_below(run, 0.5);
    result->latency_us.p99 = latency_below(run, 0.99);
    find_limit(run, result);
}
