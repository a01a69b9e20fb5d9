#include "api/stand_ins.h"

#include <stdlib.h>
#include <string.h>

/* Each step can be undone, so one changed word always changes the result. */
static uint64_t mix(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

static void digest_byte(sl_stand_in *sink, char byte)
{
    sink->tail |= (uint64_t)(unsigned char)byte << sink->bytes % 8 * 8;
    if (++sink->bytes % 8 == 0) {
        sink->words = mix(sink->words, sink->tail);
        sink->tail = 0;
    }
}

/* Where the calls cut the bytes makes no difference: a long list's pieces vary by schedule. */
static void digest_bytes(sl_stand_in *sink, const char *data, size_t bytes)
{
    for (; bytes > 0 && sink->bytes % 8 != 0; bytes--)
        digest_byte(sink, *data++);
    uint64_t words = sink->words, word;
    sink->bytes += (int64_t)(bytes - bytes % sizeof word);
    for (; bytes >= sizeof word; bytes -= sizeof word, data += sizeof word) {
        memcpy(&word, data, sizeof word);
        words = mix(words, word);
    }
    sink->words = words;
    for (; bytes > 0; bytes--)
        digest_byte(sink, *data++);
}

static sl_status digest_frames(const sl_work *work, sl_error *err)
{
    (void)err;
    sl_stand_in *sink = (sl_stand_in *)work->node->stage;
    for (int i = 0; i < work->node->inputs; i++) {
        const sl_frames *in = &work->in[i];
        digest_bytes(sink, in->data, sl_input_bytes(work->node, i, in));
        for (int64_t f = 0; in->offsets && f < in->frames; f++)
            sink->lengths = mix(sink->lengths + 1, (uint64_t)(in->offsets[f + 1] - in->offsets[f]));
    }
    sink->digest = mix(mix(mix(sink->words, sink->tail), sink->lengths), (uint64_t)sink->bytes);
    return SL_OK;
}

static sl_status drop_frames(const sl_work *work, sl_error *err)
{
    (void)work, (void)err;
    return SL_OK;
}

sl_status sl_stand_ins_place(const sl_graph *graph, bool digests, sl_stand_in **stand_ins,
                             sl_error *err)
{
    if (!(*stand_ins = calloc((size_t)graph->count, sizeof **stand_ins)))
        return sl_out_of_memory(err);
    for (int n = 0; n < graph->count; n++) {
        sl_node *node = &graph->vertices[n]->node;
        if (node->stage->role != SL_SINK)
            continue;
        sl_stage *stage = &(*stand_ins)[n].stage;
        *stage = *node->stage;
        stage->open = stage->close = NULL;
        stage->write = digests ? digest_frames : stage->write ? drop_frames : NULL;
        node->stage = stage;
    }
    return SL_OK;
}

/* Planning renumbers the nodes, so they lead to their stand-ins. */
const sl_stand_in *sl_stand_in_of(const sl_graph *graph, int n)
{
    static const sl_stand_in none;
    const sl_stage *stage = graph->vertices[n]->node.stage;
    return stage->role == SL_SINK ? (const sl_stand_in *)stage : &none;
}

const sl_node *sl_graph_find_one_off(const sl_graph *graph)
{
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *v = graph->vertices[n];
        const bool standard = v->claim_count > 0 && strcmp(v->claims[0].path, "-") == 0;
        if (v->node.stage->role == SL_SOURCE && (v->node.source.live || standard))
            return &v->node;
    }
    return NULL;
}
