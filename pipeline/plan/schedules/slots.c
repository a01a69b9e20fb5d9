/* `slots`: one stream a slot, each batch issued depth first. Two more schedules vary who issues
 * the same streams, and when. */
#include "plan/steps.h"

void sl_schedule_slots(sl_plan *plan)
{
    sl_schedule *s = &plan->schedule;
    s->streams[s->stream_count++] = (sl_stream_plan){"slot", .per_slot = true};
    for (int i = 0; i < plan->op_count; i++)
        s->seats[i].stream = plan->ops[i].on_host ? SL_NONE : 0;
}

/* `threads`: one issuing thread a slot. */
void sl_schedule_threads(sl_plan *plan)
{
    sl_schedule_slots(plan);
    plan->schedule.issued_by_slot = true;
}

/* `breadth`: each op for all slots, a host wait, then the next op. */
void sl_schedule_breadth(sl_plan *plan)
{
    sl_schedule_slots(plan);
    plan->schedule.in_lockstep = plan->schedule.in_waves = true;
}
