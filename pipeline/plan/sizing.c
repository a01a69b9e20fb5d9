/* Chooses the batch and the depth by fixed rules, and makes the buffers fit in `memory`. */
#include "plan/steps.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MIB (INT64_C(1) << 20)

/* How large a batch should be: in bytes of input, and at most in bytes of all a slot's buffers. */
typedef struct {
    int64_t input_bytes, slot_bytes;
} aim;

static const aim for_cache = {1 * MIB, 2 * MIB};       /* a slot stays in one core's cache */
static const aim for_pipe = {1 * MIB, 256 * MIB};      /* a pipe fills no more in good time */
static const aim for_bus = {16 * MIB, 1024 * MIB};     /* copies reach the bus's full speed */
static const aim for_device = {256 * MIB, 4096 * MIB}; /* kernels dwarf the gaps between them */

/* A small batch spends most of its time on the way, so many must be in flight. */
enum { DEVICE_DEPTH = 4, READING_DEPTH = 6, SMALL_DEPTH = 8 };

#define SMALL_BATCH_BYTES (2 * MIB)
#define LEAST_LIVE_BYTES 4096

typedef struct {
    int64_t frame_bytes; /* of all sources together */
    int64_t frames;      /* INT64_MAX if unknown */
    int64_t streams;     /* that have batches of their own; `frames` are the longest one's */
    double live_rate;
    bool live, paced, read, resident;
} inputs;

static int64_t longest_file(const sl_streams *streams)
{
    int64_t longest = 0;
    for (int64_t f = 0; f < streams->files; f++)
        longest = sl_max(longest, streams->frames[f]);
    return longest;
}

static inputs survey(const sl_graph *graph)
{
    inputs in = {.frames = INT64_MAX, .streams = 1, .resident = true};
    if (sl_graph_files(graph) > 1 && !sl_files_can_share(graph)) {
        in.streams = graph->streams->files;
        if (graph->streams->source->source.seekable)
            in.frames = longest_file(graph->streams);
    }
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *v = graph->vertices[n];
        const sl_source *source = &v->node.source;
        if (v->node.inputs > 0)
            continue;
        in.frame_bytes += sl_vertex_frame_bytes(v);
        int64_t frames;
        if (source->repeat != SL_FOREVER && (source->seekable || source->frames > 0) &&
            !__builtin_mul_overflow(source->frames, source->repeat, &frames))
            in.frames = sl_min(in.frames, frames);
        if (sl_source_is_live(&v->node) && !sl_vertex_is_pushed(v)) {
            in.live = true;
            in.live_rate = v->node.out[0].rate;
            in.paced = source->paced;
        }
        const bool computes = sl_node_computes(&v->node);
        in.read |= !computes && source->preload == SL_PRELOAD_NO;
        in.resident &= computes ? !v->on_cpu
                                : source->preload == SL_PRELOAD_DEVICE ||
                                      (source->seekable && sl_vertex_is_attached_on_device(v));
    }
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *v = graph->vertices[n];
        in.resident &= !v->node.stage->write || sl_vertex_is_attached_on_device(v);
    }
    return in;
}

static aim aim_for(const sl_plan *plan, const inputs *in)
{
    if (!plan->target.has_own_memory)
        return for_cache;
    if (in->live)
        return for_pipe;
    return in->resident && plan->target.is_gpu ? for_device : for_bus;
}

/* A list of unbounded length may grow to many times its input, so most of `memory` is left to it.
 */
static aim leave_room_for_lists(const sl_plan *plan, aim wanted)
{
    for (int n = 0; n < plan->graph->count; n++) {
        const sl_edge *edge = &plan->graph->vertices[n]->node.out[0];
        if (edge->fields > 0 && edge->most_records == SL_UNBOUNDED)
            wanted.slot_bytes =
                sl_min(sl_min(wanted.slot_bytes, 128 * MIB), (int64_t)(plan->memory_bytes / 32));
    }
    return wanted;
}

static int64_t in_whole_periods(const sl_plan *plan, int64_t frames)
{
    return frames > plan->period ? frames - frames % plan->period : frames;
}

/* The frames that arrive within `latency`. But a pipe may run far ahead of its rate, and would
 * crawl in batches of a few bytes. */
static double live_batch(const sl_plan *plan, const inputs *in)
{
    const int64_t least =
        in->paced ? 1 : sl_divide_up(LEAST_LIVE_BYTES, sl_max(1, in->frame_bytes));
    return fmax((double)least, in->live_rate * plan->latency_seconds);
}

static int64_t first_batch(const sl_plan *plan, const inputs *in, aim wanted)
{
    int64_t batch = sl_max(1, wanted.input_bytes / sl_max(1, in->frame_bytes));
    batch = sl_max(batch, sl_flow_lead(plan->graph)); /* or the carry would be most of the work */
    if (plan->period / 4 <= batch)
        batch = sl_max(batch, plan->period);
    if (in->live_rate > 0)
        batch = (int64_t)fmin((double)batch, live_batch(plan, in));
    if (in->frames < batch && plan->period > 2 * in->frames)
        return sl_max(1, in->frames);
    if (in->frames < batch)
        return sl_divide_up(in->frames, plan->period) * plan->period;
    return in_whole_periods(plan, batch);
}

/* Buffers far larger than the whole input would only take long to allocate. */
static int64_t given_batch(const inputs *in, int64_t batch)
{
    return sl_min(batch, sl_max(in->frames, for_bus.input_bytes / sl_max(1, in->frame_bytes) + 1));
}

bool sl_plan_is_small(const sl_plan *plan)
{
    bool small = true;
    for (int n = 0; n < plan->graph->count; n++) {
        const size_t frame_bytes = (size_t)sl_vertex_frame_bytes(plan->graph->vertices[n]);
        small &=
            sl_size_multiply((size_t)plan->nodes[n].most_frames, frame_bytes) < SMALL_BATCH_BYTES;
    }
    return small;
}

/* Where much comes back too, more slots only crowd the host's cache and memory. */
static bool returns_much(const sl_plan *plan)
{
    double bytes = 0;
    for (const sl_buffer *b = plan->buffers; b < plan->buffers + plan->buffer_count; b++)
        bytes += !b->shared && sl_plan_buffer_side(b) == SL_HOST ? (double)b->bytes : 0;
    return bytes > 1.5 * (double)for_bus.input_bytes;
}

static int first_depth(const sl_plan *plan, const inputs *in)
{
    if (plan->schedule.kind == SL_SCHEDULE_SERIAL)
        return 1;
    const int depth = !plan->target.has_own_memory          ? plan->target.workers + 3
                      : sl_plan_is_small(plan) && !in->live ? SMALL_DEPTH
                      : in->read && !returns_much(plan)     ? READING_DEPTH
                                                            : DEVICE_DEPTH;
    const int64_t batches = sl_max(1, sl_min(sl_divide_up(in->frames, plan->batch), SL_MAX_DEPTH));
    return (int)sl_min(sl_min(depth, SL_MAX_DEPTH), batches * in->streams);
}

static sl_status lay_out(sl_plan *plan, int64_t batch, bool roomy, sl_error *err)
{
    plan->batch = batch;
    plan->most_files = sl_files_per_batch(plan->graph, batch);
    SL_TRY(sl_flow_measure(plan, err));
    return sl_buffers_list(plan, roomy, err);
}

static double slot_bytes(const sl_plan *plan)
{
    double bytes = 0;
    for (const sl_buffer *b = plan->buffers; b < plan->buffers + plan->buffer_count; b++)
        bytes += b->shared ? 0 : (double)b->bytes;
    return bytes;
}

/* Halves the batch, unless the buffers are so large for another reason that it would not help. */
static sl_status halve(sl_plan *plan, bool roomy, bool *helped, sl_error *err)
{
    const int64_t batch = plan->batch;
    const double before = slot_bytes(plan);
    SL_TRY(lay_out(plan, in_whole_periods(plan, sl_max(1, batch / 2)), roomy, err));
    *helped = slot_bytes(plan) < 0.9 * before;
    return *helped ? SL_OK : lay_out(plan, batch, roomy, err);
}

static bool fits(const sl_plan *plan)
{
    return sl_plan_bytes(plan, SL_HOST) <= sl_plan_limit(plan, SL_HOST) &&
           sl_plan_bytes(plan, SL_DEVICE) <= sl_plan_limit(plan, SL_DEVICE);
}

static sl_status refuse_size(sl_plan *plan, sl_error *err)
{
    const sl_side side =
        sl_plan_bytes(plan, SL_DEVICE) > sl_plan_limit(plan, SL_DEVICE) ? SL_DEVICE : SL_HOST;
    const size_t needed = sl_plan_bytes(plan, side);
    const int64_t batch = plan->batch;
    int largest = 0;
    size_t most_bytes = 0;
    for (int b = 0; b < plan->buffer_count; b++) {
        const sl_buffer *buffer = &plan->buffers[b];
        if (sl_plan_buffer_side(buffer) == side && buffer->bytes > most_bytes) {
            largest = b;
            most_bytes = buffer->bytes;
        }
    }
    const sl_description name = sl_plan_buffer_name(plan, largest);

    while (plan->batch > 1 && !fits(plan))
        SL_TRY(lay_out(plan, plan->batch / 2, false, err));
    char advice[64] = "no batch is small enough";
    if (fits(plan))
        snprintf(advice, sizeof advice, "batch = %" PRId64 " would fit", plan->batch);
    return sl_refuse(err, NULL,
                     "batch %" PRId64 " at depth %d needs %zu bytes of %s memory, and the limit is "
                     "%zu; the largest buffer is the %s; %s",
                     batch, plan->depth, needed, side == SL_DEVICE ? "device" : "host",
                     sl_plan_limit(plan, side), name.text, advice);
}

/* Gives up what costs the least speed first. */
static sl_status make_fit(sl_plan *plan, bool auto_batch, bool auto_depth, sl_error *err)
{
    bool roomy = true, halving_helps = auto_batch;
    while (!fits(plan)) {
        if (auto_depth && plan->depth > DEVICE_DEPTH)
            plan->depth = (int)sl_max(DEVICE_DEPTH, plan->depth / 2);
        else if (halving_helps)
            SL_TRY(halve(plan, roomy, &halving_helps, err));
        else if (roomy)
            SL_TRY(lay_out(plan, plan->batch, roomy = false, err));
        else if (auto_depth && plan->depth > 1)
            plan->depth--;
        else if (auto_batch && plan->batch > 1)
            SL_TRY(lay_out(plan, plan->batch / 2, roomy, err));
        else
            return refuse_size(plan, err);
    }
    return SL_OK;
}

sl_status sl_plan_size(sl_plan *plan, const sl_settings *settings, sl_error *err)
{
    const inputs in = survey(plan->graph);
    const aim wanted = leave_room_for_lists(plan, aim_for(plan, &in));
    const bool auto_batch = settings->batch == SL_AUTO, auto_depth = settings->depth == SL_AUTO;
    plan->period = sl_flow_period(plan->graph);

    const int64_t batch =
        auto_batch ? first_batch(plan, &in, wanted) : given_batch(&in, settings->batch);
    SL_TRY(lay_out(plan, batch, true, err));
    for (bool helped = auto_batch;
         helped && plan->batch != plan->period && slot_bytes(plan) > (double)wanted.slot_bytes;)
        SL_TRY(halve(plan, true, &helped, err));
    plan->depth = auto_depth ? first_depth(plan, &in) : (int)settings->depth;
    return make_fit(plan, auto_batch, auto_depth, err);
}
