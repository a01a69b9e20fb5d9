/* `graph`: as `slots`, but the ops between two steps of the host are replayed as one CUDA graph. */
#include "plan/steps.h"

static bool may_replay(const sl_plan *plan, int op, int round)
{
    return op < plan->op_count && !plan->ops[op].on_host && !plan->ops[op].varies &&
           plan->ops[op].round == round;
}

void sl_schedule_graph(sl_plan *plan)
{
    sl_schedule *s = &plan->schedule;
    sl_schedule_slots(plan);
    for (int first = 0, end = 0; first < plan->op_count; first = (int)sl_max(end, first + 1)) {
        for (end = first; may_replay(plan, end, plan->ops[first].round);)
            end++;
        if (end - first < 2)
            continue; /* a graph of one op saves nothing */
        for (int i = first; i < end; i++)
            s->seats[i].recording = s->recording_count;
        s->recording_count++;
    }
}
