/*
 * Makes room for a list once it is counted, and for the pool that a node makes it in.
 *
 * What `memory` leaves beyond the plan is spare. Pools, and lists that can be written in pieces,
 * grow into half of it, so that the other half is always there for the pieces.
 */
#include "run/state.h"

#include <inttypes.h>
#include <math.h>

/* Past this, a slot's list of unbounded length goes in pieces, and its pool grows no more. */
#define MOST_SLOT_BYTES ((size_t)1 << 30)

static size_t spare_bytes(const sl_running *run, sl_side side)
{
    return sl_plan_limit(run->plan, side) - sl_plan_bytes(run->plan, side);
}

/* What one slot's buffer may grow to, if `kept_back` bytes are to stay free. */
static size_t room_for(const sl_running *run, const sl_slot *slot, int buffer, size_t kept_back)
{
    const sl_side side = sl_plan_buffer_side(&run->plan->buffers[buffer]);
    const size_t taken = run->bytes[side] + kept_back, limit = sl_plan_limit(run->plan, side);
    return slot->blocks[buffer].bytes + (limit > taken ? limit - taken : 0);
}

static size_t modest_room_for(const sl_running *run, const sl_slot *slot, int buffer)
{
    const sl_buffer *spec = &run->plan->buffers[buffer];
    const size_t room =
        room_for(run, slot, buffer, spare_bytes(run, sl_plan_buffer_side(spec)) / 2);
    const bool unbounded = sl_node_of(run, spec->owner.node)->out[0].most_records == SL_UNBOUNDED;
    return unbounded && room > MOST_SLOT_BYTES ? MOST_SLOT_BYTES : room;
}

/* Takes a quarter more than is needed, where there is room for all slots to. */
static sl_status grow(sl_running *run, sl_slot *slot, int buffer, size_t needed, size_t room,
                      sl_error *err)
{
    const size_t more =
        needed / 4 * (size_t)run->plan->depth <= (room - needed) / 2 ? needed / 4 : 0;
    return sl_memory_resize(run, slot, buffer, needed + more, err);
}

static sl_status refuse_list(const sl_running *run, const sl_slot *slot, int buffer, size_t needed,
                             sl_error *err)
{
    const sl_plan *plan = run->plan;
    const sl_buffer *spec = &plan->buffers[buffer];
    const sl_node *node = sl_node_of(run, spec->owner.node);
    const sl_side side = sl_plan_buffer_side(spec);
    const double fair = (double)spare_bytes(run, side) / plan->depth + (double)spec->bytes;
    const double share = node->out[0].most_records == SL_UNBOUNDED
                             ? (double)sl_max(slot->frames, 1) / (double)needed / 2
                             : (double)plan->batch / (double)sl_list_worst_bytes(plan, spec->owner);
    return sl_fail(err, node,
                   "one batch's list needs %zu bytes, which takes the run past its %zu bytes of "
                   "memory; raise 'memory', or set batch = %" PRId64,
                   needed, sl_plan_limit(plan, side), (int64_t)fmax(1, fair * share));
}

sl_status sl_list_make_room(sl_running *run, sl_slot *slot, int node, sl_error *err)
{
    const sl_node_plan *p = &run->plan->nodes[node];
    sl_share *share = &slot->shares[node];
    const size_t needed = (size_t)share->records * sl_edge_bytes(&sl_node_of(run, node)->out[0]);
    share->overflowed = needed > slot->blocks[p->store[0][p->side].frames].bytes;
    for (int side = 0; side < SL_SIDES; side++) {
        const int buffer = p->store[0][side].frames;
        if (buffer == SL_NONE || needed <= slot->blocks[buffer].bytes)
            continue;
        const bool divisible = !slot->whole && sl_list_can_be_divided(run->plan, node);
        const size_t room =
            divisible ? modest_room_for(run, slot, buffer) : room_for(run, slot, buffer, 0);
        if (needed <= room) {
            SL_TRY(grow(run, slot, buffer, needed, room, err));
        } else if (divisible) {
            share->undelivered = share->records;
            share->records = 0;
            share->overflowed = false;
            return SL_OK;
        } else {
            return refuse_list(run, slot, buffer, needed, err);
        }
    }
    return SL_OK;
}

sl_status sl_list_grow_pool(sl_running *run, sl_slot *slot, int node, size_t wanted, sl_error *err)
{
    const int pool = run->plan->nodes[node].pool;
    if (pool == SL_NONE || wanted <= slot->blocks[pool].bytes)
        return SL_OK;
    const size_t room = modest_room_for(run, slot, pool);
    return wanted <= room ? grow(run, slot, pool, wanted, room, err) : SL_OK;
}

size_t sl_list_piece_limit(const sl_running *run, int node)
{
    return spare_bytes(run, run->plan->nodes[node].side) / 2;
}
