/*
 * Joins the outputs of the hands in order. On every hand a sink's thread only copies its frames
 * into a lane. Hand 0 has a collector for each sink, which writes each segment from its hand's
 * lane.
 */
#include "run/segments/segments.h"

#include <stdlib.h>
#include <string.h>

/* One call of a sink's `write`. Each input's frames follow it, and then that input's offsets. */
typedef struct {
    int64_t first, steps;
    int64_t starts, last;
    struct {
        int64_t frames, records;
    } in[SL_MAX_INPUTS];
} letter;

typedef struct {
    sl_parcel parcel;
    size_t read_bytes;
} tray;

typedef struct sl_collector {
    sl_running *run;
    int node, lane;
    int64_t steps;    /* written so far */
    sl_count *counts; /* by node, at the end of the segment at hand */
    tray *trays;      /* by hand */
    pthread_t thread;
    bool has_thread;
} sl_collector;

/* The lane of `sink`; with NULL, one past the last. */
static int lane_of(const sl_graph *graph, const sl_node *sink)
{
    int lane = 0;
    for (int n = 0; n < graph->count && &graph->vertices[n]->node != sink; n++)
        lane += graph->vertices[n]->node.stage->write != NULL;
    return lane;
}

int sl_hand_lanes(const sl_graph *graph)
{
    return lane_of(graph, NULL) + 1;
}

static size_t offset_bytes(const sl_node *sink, int input, const sl_frames *in)
{
    const sl_edge *edge = sink->in[input];
    return edge->fields > 0 && !edge->numbered ? (size_t)(in->frames + 1) * sizeof(int64_t) : 0;
}

static bool append(sl_parcel *parcel, const void *data, size_t bytes)
{
    char *to = sl_parcel_extend(parcel, sl_parcel_padded(bytes));
    if (to && bytes > 0)
        memset(mempcpy(to, data, bytes), 0, sl_parcel_padded(bytes) - bytes);
    return to != NULL;
}

sl_status sl_collectors_post(const sl_running *run, const sl_work *work, sl_error *err)
{
    const sl_hand *hand = run->params->hand;
    const sl_node *sink = work->node;
    letter head = {work->first, work->steps, work->starts, .last = work->last};
    for (int i = 0; i < sink->inputs; i++) {
        head.in[i].frames = work->in[i].frames;
        head.in[i].records = work->in[i].records;
    }
    const int lane = lane_of(run->plan->graph, sink);
    sl_parcel *parcel = sl_post_open(hand->post, hand->number, lane);
    const size_t before = parcel->bytes;
    bool whole = append(parcel, &head, sizeof head);
    for (int i = 0; i < sink->inputs && whole; i++) {
        const sl_frames *in = &work->in[i];
        whole = append(parcel, in->data, sl_input_bytes(sink, i, in)) &&
                append(parcel, in->offsets, offset_bytes(sink, i, in));
    }
    parcel->bytes = whole ? parcel->bytes : before;
    sl_post_seal(hand->post, hand->number, lane);
    return whole ? SL_OK : sl_out_of_memory(err);
}

static void *unpack(tray *t, size_t bytes)
{
    t->read_bytes += sl_parcel_padded(bytes);
    return t->parcel.data + t->read_bytes - sl_parcel_padded(bytes);
}

/* False once the hand has ended and has no more. */
static bool next_work(const sl_collector *c, int hand, sl_work *work)
{
    tray *t = &c->trays[hand];
    if (t->read_bytes == t->parcel.bytes) {
        t->read_bytes = 0;
        if (!sl_post_take(c->run->params->hand->post, hand, c->lane, true, &t->parcel))
            return false;
    }
    const sl_node *sink = sl_node_of(c->run, c->node);
    const letter *head = unpack(t, sizeof *head);
    *work = (sl_work){.node = sink,
                      .options = sink->options,
                      .steps = head->steps,
                      .first = head->first,
                      .starts = head->starts,
                      .last = head->last,
                      .handle = c->run->slots->shares[c->node].handle};
    for (int i = 0; i < sink->inputs; i++) {
        sl_frames *in = &work->in[i];
        *in = (sl_frames){.frames = head->in[i].frames, .records = head->in[i].records};
        in->data = unpack(t, sl_input_bytes(sink, i, in));
        if (offset_bytes(sink, i, in) > 0)
            in->offsets = unpack(t, offset_bytes(sink, i, in));
    }
    return true;
}

/* Writes from one hand up to step `end`. Only a hand that has failed leaves it short. */
static sl_status write_up_to(sl_collector *c, int hand, int64_t end, sl_error *err)
{
    sl_work work;
    while (c->steps < end && next_work(c, hand, &work) && work.first == c->steps) {
        if (sl_client_stops(c->run->plan->graph->client))
            return sl_stopped(err);
        SL_TRY(work.node->stage->write(&work, err));
        c->steps += work.steps;
    }
    return SL_OK;
}

static sl_status write_segments(sl_collector *c, sl_error *err)
{
    const sl_graph *graph = c->run->plan->graph;
    const sl_deal *deal = &c->run->params->hand->deal;
    const bool streams = graph->vertices[c->node]->makes > 0;
    for (int64_t segment = 0; streams && segment < deal->segments - 1; segment++) {
        sl_counts_advance(graph, deal->frames, false, c->counts);
        const int64_t end = c->counts[c->node].steps_before + c->counts[c->node].steps;
        SL_TRY(write_up_to(c, sl_deal_hand(deal, segment), end, err));
        if (c->steps < end)
            return SL_OK;
    }
    return write_up_to(c, 0, INT64_MAX, err);
}

static void *collect(void *argument)
{
    sl_collector *c = argument;
    sl_error err = {0};
    if (write_segments(c, &err) != SL_OK) {
        sl_running_fail(c->run, &err);
        sl_post_halt(c->run->params->hand->post);
    }
    return NULL;
}

sl_status sl_collectors_start(sl_running *run, sl_error *err)
{
    const sl_graph *graph = run->plan->graph;
    sl_segments *s = run->segments;
    if (!(s->collectors = calloc((size_t)sl_hand_lanes(graph), sizeof *s->collectors)))
        return sl_out_of_memory(err);
    for (int n = 0; n < graph->count; n++) {
        if (!sl_node_of(run, n)->stage->write)
            continue;
        const int lane = s->collector_count++;
        sl_collector *c = &s->collectors[lane];
        *c = (sl_collector){run, n, lane, .counts = calloc((size_t)graph->count, sizeof *c->counts),
                            .trays = calloc((size_t)s->hand->count, sizeof *c->trays)};
        if (!c->counts || !c->trays)
            return sl_out_of_memory(err);
        SL_TRY(sl_thread_start(&c->thread, collect, c, err));
        c->has_thread = true;
    }
    return SL_OK;
}

void sl_collectors_join(sl_running *run)
{
    const sl_segments *s = run->segments;
    const double before = sl_running_now(run);
    for (int n = 0; n < s->collector_count; n++) {
        sl_collector *c = &s->collectors[n];
        if (c->has_thread)
            pthread_join(c->thread, NULL);
        for (int hand = 0; hand < s->hand->count && c->trays; hand++)
            free(c->trays[hand].parcel.data);
        free(c->trays);
        free(c->counts);
    }
    free(s->collectors);
    run->result->seconds += sl_running_now(run) - before;
}
