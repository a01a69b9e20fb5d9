/*
 * The race checker. It reads only the ops and the schedule, and shares no logic with waits.c.
 *
 * It unrolls depth + 2 batches. For each op of each it works out which ops of the first batch are
 * sure to be complete, and demands that all are that touch the same memory. Every batch has the
 * same ops and waits, so what holds for the first holds for any.
 */
#include "plan/plan.h"

#include "base/bits.h"

typedef struct {
    const sl_plan *plan;
    sl_bits writers, users; /* by buffer */
    sl_bits done[2];        /* [batch % 2] by op: complete once this op is */
    sl_bits retired;        /* one row: complete when the first batch gives up its slot */
    int *previous;          /* by op: the one before it on its stream; itself or later if none is */
} checker;

static void index_ops(const checker *c)
{
    const sl_plan *plan = c->plan;
    const sl_seat *seats = plan->schedule.seats;
    for (int op = 0; op < plan->op_count; op++) {
        for (int a = 0; a < plan->ops[op].access_count; a++) {
            const sl_access *access = &plan->ops[op].accesses[a];
            sl_bits_add(c->users, access->buffer, op);
            if (access->writes)
                sl_bits_add(c->writers, access->buffer, op);
        }
        int other = op;
        do
            other = (other + plan->op_count - 1) % plan->op_count;
        while (seats[other].stream != seats[op].stream);
        c->previous[op] = other;
    }
}

/* A stream orders an op after the op or the whole recording before it, but not after its fellows
 * in a recording. */
static void apply_stream_order(const checker *c, int batch, int op)
{
    const sl_schedule *s = &c->plan->schedule;
    int own = s->seats[op].recording, followed = SL_NONE;
    for (int at = op, at_batch = batch;;) {
        if (c->previous[at] >= at) {
            if (s->streams[s->seats[op].stream].per_slot || at_batch == 0 || at_batch < batch)
                return;
            at_batch--;
            own = SL_NONE;
        }
        at = c->previous[at];
        const int recording = s->seats[at].recording;
        if (own != SL_NONE && recording == own)
            continue;
        if (followed != SL_NONE && recording != followed)
            return;
        sl_bits_merge(c->done[batch % 2], op, c->done[at_batch % 2], at);
        if ((followed = recording) == SL_NONE)
            return;
    }
}

static void apply_orders(const checker *c, int batch, int op)
{
    const sl_schedule *s = &c->plan->schedule;
    const sl_bits done = c->done[batch % 2];
    sl_bits_clear(done, op);
    if (batch >= c->plan->depth)
        sl_bits_merge(done, op, c->retired, 0);
    if (s->seats[op].stream != SL_NONE)
        apply_stream_order(c, batch, op);
    for (int w = 0; w < s->seats[op].wait_count; w++) {
        const sl_wait *wait = &s->waits[s->seats[op].first_wait + w];
        if (wait->lag <= batch)
            sl_bits_merge(done, op, c->done[(batch - wait->lag) % 2], wait->on);
    }
}

/* The last op below `end` that is in `rivals` but not in `done`, or SL_NONE. */
static int last_unordered(const uint64_t *rivals, const uint64_t *done, int end)
{
    for (int word = end / 64; word >= 0; word--) {
        uint64_t loose = rivals[word] & ~done[word];
        if (word == end / 64)
            loose &= (UINT64_C(1) << end % 64) - 1;
        if (loose)
            return 64 * word + 63 - __builtin_clzll(loose);
    }
    return SL_NONE;
}

static sl_race check_accesses(const checker *c, int batch, int op)
{
    const sl_plan *plan = c->plan;
    for (int a = 0; a < plan->ops[op].access_count; a++) {
        const sl_access *access = &plan->ops[op].accesses[a];
        if (!plan->buffers[access->buffer].shared && batch % plan->depth != 0)
            continue; /* another slot's memory */
        const int rival =
            last_unordered(sl_bits_row(access->writes ? c->users : c->writers, access->buffer),
                           sl_bits_row(c->done[batch % 2], op), batch ? plan->op_count : op);
        if (rival != SL_NONE)
            return (sl_race){
                true,          rival,          op,
                batch,         access->buffer, sl_bits_has(c->writers, access->buffer, rival),
                access->writes};
    }
    return (sl_race){0};
}

/* The host reads a list's count as it issues an op, so only a wait of its own protects that. */
static sl_race check_count(const sl_plan *plan, int op)
{
    const int counter = plan->ops[op].sized_by;
    const sl_seat *seat = &plan->schedule.seats[op];
    bool safe = counter == SL_NONE;
    for (int w = 0; w < seat->wait_count; w++) {
        const sl_wait *wait = &plan->schedule.waits[seat->first_wait + w];
        safe |= wait->on == counter && wait->lag == 0 && wait->by_host;
    }
    if (safe)
        return (sl_race){0};
    const int outcome = plan->nodes[plan->ops[counter].owner.node].outcome[SL_HOST];
    return (sl_race){true, counter, op, 0, outcome, .earlier_writes = true};
}

static sl_race search(const checker *c)
{
    const sl_plan *plan = c->plan;
    index_ops(c);
    for (int batch = 0; batch < plan->depth + 2; batch++) {
        for (int op = 0; op < plan->op_count; op++) {
            apply_orders(c, batch, op);
            sl_race race = check_accesses(c, batch, op);
            if (!race.found)
                race = check_count(plan, op);
            if (race.found)
                return race;
            if (batch == 0)
                sl_bits_add(c->done[0], op, op);
            if (batch == 0 && plan->schedule.seats[op].ends)
                sl_bits_merge(c->retired, 0, c->done[0], op);
        }
    }
    return (sl_race){0};
}

sl_status sl_plan_find_race(const sl_plan *plan, sl_race *race, sl_error *err)
{
    const int ops = plan->op_count;
    const checker c = {
        .plan = plan,
        .writers = sl_bits_create(plan->buffer_count, ops),
        .users = sl_bits_create(plan->buffer_count, ops),
        .done = {sl_bits_create(ops, ops), sl_bits_create(ops, ops)},
        .retired = sl_bits_create(1, ops),
        .previous = calloc((size_t)ops + 1, sizeof(int)),
    };
    const bool ready = c.writers.words && c.users.words && c.done[0].words && c.done[1].words &&
                       c.retired.words && c.previous;
    *race = ready ? search(&c) : (sl_race){0};
    free(c.writers.words);
    free(c.users.words);
    free(c.done[0].words);
    free(c.done[1].words);
    free(c.retired.words);
    free(c.previous);
    return ready ? SL_OK : sl_out_of_memory(err);
}
