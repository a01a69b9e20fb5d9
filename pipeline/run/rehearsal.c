#include "run/rehearsal.h"

#include "run/state.h"

#include <stdlib.h>

typedef struct {
    sl_rehearsal *rehearsal;
    int op;
    sl_error *err;
} notebook;

static void note(void *context, const sl_launch_shape *shape, const sl_kernel_needs *needs)
{
    notebook *n = context;
    sl_rehearsal *r = n->rehearsal;
    sl_launch_seen *grown = reallocarray(r->launches, r->count + 1U, sizeof *grown);
    if (!grown) {
        sl_out_of_memory(n->err);
        return;
    }
    grown[r->count++] = (sl_launch_seen){n->op, *shape, *needs};
    r->launches = grown;
}

static sl_status rehearse_op(sl_running *run, notebook *n, sl_error *err)
{
    const sl_launch_watcher watcher = {note, n};
    sl_command command;
    sl_command_build(run, run->slots, n->op, &command);
    if (!command.task.op)
        return SL_OK;
    command.task.work.watcher = &watcher;

    sl_stream *stream = sl_stream_of(run, run->slots, n->op);
    sl_recording *recording = NULL;
    SL_TRY(run->calls->capture_begin(run->backend, stream, 1, err));
    if (run->calls->capture_step(run->backend, stream, NULL, 0, err) == SL_OK)
        run->calls->launch(run->backend, stream, &command.task, err);
    run->calls->capture_end(run->backend, stream, &recording, err);
    if (recording)
        run->calls->recording_destroy(run->backend, recording);
    return err->status;
}

static sl_status rehearse(sl_running *run, sl_rehearsal *rehearsal, sl_error *err)
{
    const sl_plan *plan = run->plan;
    for (int n = 0; n < plan->graph->count; n++) {
        const sl_node *node = sl_node_of(run, n);
        if (node->source.preload != SL_PRELOAD_NO && node->stage->open)
            SL_TRY(node->stage->open(node, err));
    }
    SL_TRY(sl_running_equip(run, err));

    const int64_t length = sl_sources_length(run);
    run->slots->last = length <= plan->batch;
    sl_counts_advance(plan->graph, sl_min(plan->batch, length), run->slots->last,
                      run->slots->counts);
    for (int op = 0; op < plan->op_count; op++)
        if (plan->ops[op].action == SL_DO_NODE && !plan->ops[op].on_host)
            SL_TRY(rehearse_op(run, &(notebook){rehearsal, op, err}, err));
    return SL_OK;
}

sl_status sl_rehearse(const sl_plan *plan, sl_backend *backend, sl_rehearsal *rehearsal,
                      sl_error *err)
{
    *rehearsal = (sl_rehearsal){0};
    sl_run_result result = {0};
    sl_running *run = calloc(1, sizeof *run);
    if (!run)
        return sl_out_of_memory(err);
    run->plan = plan;
    run->backend = backend;
    run->calls = backend->calls;
    run->params = &(sl_run_params){0};
    run->result = &result;
    run->rehearsed = true;
    rehearse(run, rehearsal, err);
    sl_slots_stop_threads(run);
    sl_sources_destroy(run);
    sl_slots_destroy(run, err);
    free(run);
    return err->status;
}
