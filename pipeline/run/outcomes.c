/* What ops tell the host: the length of a list, or a fault in the data. */
#include "run/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void spoil(sl_running *run, sl_slot *slot, int node, const sl_error *err)
{
    slot->shares[node].records = 0;
    slot->shares[node].overflowed = false;
    run->first_spoilt = sl_min(run->first_spoilt, slot->number);
    sl_running_fail(run, err);
}

void sl_outcome_take(sl_running *run, sl_slot *slot, int op)
{
    const sl_plan_op *spec = &run->plan->ops[op];
    const int n = spec->owner.node;
    if (!sl_op_has_outcome(spec) || sl_command_is_empty(&slot->turns[op].command))
        return;
    const sl_node *node = sl_node_of(run, n);
    const sl_outcome *outcome =
        (const sl_outcome *)slot->blocks[run->plan->nodes[n].outcome[SL_HOST]].data;

    sl_error err;
    err.status = SL_OK;
    if (outcome->fault) {
        const unsigned long long word = ~outcome->fault;
        const bool many = sl_graph_files(run->plan->graph) > 1;
        sl_fail(&err, node, "frame %" PRId64 "%s%s: %s",
                slot->counts[n].steps_before + slot->counts[n].steps_lost + (int64_t)(word >> 8),
                many ? " of " : "", many ? node->streams->paths[slot->file] : "",
                node->stage->faults[word & 255]);
    } else if (spec->op->flags & SL_OP_COUNTS) {
        slot->shares[n].records = outcome->records;
        sl_memory_fit_list(run, slot, n, &err);
    }
    if (err.status != SL_OK)
        spoil(run, slot, n, &err);
}

static bool was_in_flight(const sl_running *run, int op)
{
    for (int64_t batch = run->retired; batch < run->admitted; batch++) {
        const sl_turn *turn = &sl_slot_of(run, batch)->turns[op];
        if (turn->phase != SL_WAITING && turn->phase != SL_COMPLETE)
            return true;
    }
    return false;
}

/* CUDA does not say which kernel it was. */
void sl_outcome_blame_code(const sl_running *run, const sl_error *fault, sl_error *err)
{
    const sl_node *first = NULL, *other = NULL;
    for (int op = 0; op < run->plan->op_count; op++) {
        const sl_plan_op *spec = &run->plan->ops[op];
        const sl_node *node = sl_node_of(run, spec->owner.node);
        if (spec->op && !spec->on_host && node->stage->runs_code && was_in_flight(run, op))
            *(!first || first == node ? &first : &other) = node;
    }
    char doubt[384] = "";
    if (other)
        snprintf(doubt, sizeof doubt, "; or it was [%s], as --schedule serial would tell",
                 other->name);
    if (first)
        sl_fail(err, first,
                "its code made the GPU fail, most likely by using an address outside its frames "
                "(%.*s)%s",
                (int)strcspn(fault->message, ","), fault->message, doubt);
}
