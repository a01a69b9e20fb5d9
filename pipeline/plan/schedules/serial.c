/* `serial`: one stream, and the host waits after every op. */
#include "plan/steps.h"

void sl_schedule_serial(sl_plan *plan)
{
    sl_schedule_slots(plan);
    plan->schedule.streams[0] = (sl_stream_plan){"serial", .per_slot = false};
    plan->schedule.in_lockstep = true;
}
