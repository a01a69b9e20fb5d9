/* What a run does for its loops: gets them ready, issues them again, and sums up their doubts. */
#include "run/state.h"

#include <inttypes.h>
#include <stdio.h>

/* Each slot records its own turn. sl_warm_up has done the first. */
sl_status sl_loops_warm_up(sl_running *run, sl_error *err)
{
    const sl_plan *plan = run->plan;
    for (sl_slot *slot = run->slots + 1; slot < run->slots + plan->depth; slot++) {
        sl_counts_advance(plan->graph, sl_min(plan->batch, sl_sources_length(run)), false,
                          slot->counts);
        for (int op = 0; op < plan->op_count; op++) {
            const sl_plan_op *spec = &plan->ops[op];
            if (!spec->op || spec->on_host || !plan->graph->vertices[spec->owner.node]->body)
                continue;
            sl_command command;
            sl_command_build(run, slot, op, &command);
            if (command.task.op)
                SL_TRY(run->calls->launch(run->backend, sl_stream_of(run, slot, op), &command.task,
                                          err));
        }
    }
    return run->calls->finish(run->backend, err);
}

/* Only with its wait dropped can the op that follows a repeating one have gone ahead. */
static bool is_awaited(const sl_running *run, const sl_slot *slot, int op)
{
    int follower = op;
    while (run->plan->ops[follower].sized_by != op)
        follower++;
    return slot->turns[follower].phase == SL_WAITING;
}

bool sl_op_asks_again(const sl_running *run, const sl_slot *slot, int op)
{
    const sl_plan_op *spec = &run->plan->ops[op];
    const sl_outcome *outcomes = sl_outcome_of(run, slot, op);
    if (!outcomes || !(spec->op->flags & SL_OP_REPEATS))
        return false;
    for (int k = 0; k < sl_vertex_outcomes(run->plan->graph->vertices[spec->owner.node]); k++)
        if (outcomes[k].fault)
            return false;
    return outcomes->records > 0 && is_awaited(run, slot, op);
}

void sl_doubts_add(sl_doubted *total, const sl_doubts *doubts, int64_t file, int64_t first)
{
    if (doubts->frames == 0)
        return;
    const int64_t frame = first + sl_fault_frame(doubts->word);
    if (total->frames == 0 || file < total->file || (file == total->file && frame < total->frame))
        *total = (sl_doubted){total->frames, file, frame};
    total->frames += (int64_t)doubts->frames;
}

void sl_doubts_warn(const sl_running *run)
{
    const bool many = sl_graph_files(run->plan->graph) > 1;
    for (int op = 0; op < run->plan->op_count; op++) {
        const sl_node *node = sl_node_of(run, run->plan->ops[op].owner.node);
        for (int d = 0; d < SL_MAX_DOUBTS; d++) {
            const sl_doubted *total = &run->duties[op].doubted[d];
            char more[48] = "";
            if (total->frames > 1)
                snprintf(more, sizeof more, " and %" PRId64 " more", total->frames - 1);
            if (total->frames > 0)
                sl_warn(node, "frame %" PRId64 "%s%s%s %s", total->frame, many ? " of " : "",
                        many ? node->streams->paths[total->file] : "", more,
                        node->stage->doubts[d]);
        }
    }
}
