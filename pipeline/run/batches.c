/*
 * What each batch holds. A stream is a run of batches and then an empty one, marked last, that
 * flushes every node. Many files are many such streams, one after another, with no pause between
 * them; but a file that is small enough lies whole in one batch, with those that follow it.
 */
#include "run/state.h"

#include <string.h>

static int64_t whole_files_that_fit(const sl_running *run, int64_t *frames)
{
    const sl_plan *plan = run->plan;
    const int64_t most = sl_min(plan->most_files, sl_graph_files(plan->graph) - run->file);
    int64_t files = *frames = 0;
    while (files < most && *frames + sl_file_frames(run, run->file + files) <= plan->batch)
        *frames += sl_file_frames(run, run->file + files++);
    return files;
}

void sl_batch_place(sl_running *run, sl_slot *slot)
{
    const int64_t files = sl_graph_files(run->plan->graph);
    const bool ended = sl_stream_has_ended(run, run->file);
    const bool begun = run->position > 0 || ended || files == 1;
    slot->file = run->file;
    slot->first = run->position;
    slot->files = begun || run->draining ? 0 : whole_files_that_fit(run, &slot->wanted);
    slot->whole = slot->files > 0;
    slot->last = slot->whole || ended || run->draining;
    if (!slot->whole) {
        slot->files = begun || !run->draining;
        slot->wanted = slot->last ? 0 : run->plan->batch;
    }
    run->position = slot->last ? 0 : run->position + slot->wanted;
    run->file += slot->last ? slot->files : 0;
    run->closed = run->draining || run->file == files;
}

/* Keeps the counts of the first stream in which a node made nothing. */
static void note_end(sl_running *run, int64_t file, const sl_count *counts)
{
    const sl_graph *graph = run->plan->graph;
    if (sl_counts_have_empty(graph, counts) && run->barren.files++ == 0) {
        run->barren.file = file;
        memcpy(run->barren.counts, counts, (size_t)graph->count * sizeof *counts);
    }
}

static void count_part(sl_running *run, sl_slot *slot)
{
    const sl_graph *graph = run->plan->graph;
    const size_t bytes = (size_t)graph->count * sizeof(sl_count);
    sl_counts_advance(graph, slot->frames, slot->last && slot->files > 0, run->totals);
    if (sl_sources_lost(run) > 0)
        sl_counts_lose(graph, sl_sources_lost(run), run->totals);
    memcpy(slot->counts, run->totals, bytes);
    if (slot->last) {
        note_end(run, slot->file, run->totals);
        memset(run->totals, 0, bytes);
    }
}

/* A file that could not be read to its end is left out, with those after it. */
static void count_whole_files(sl_running *run, sl_slot *slot)
{
    const sl_graph *graph = run->plan->graph;
    const size_t bytes = (size_t)graph->count * sizeof(sl_count);
    const int64_t got = slot->frames, files = slot->files;
    memset(slot->counts, 0, bytes);
    for (slot->files = slot->frames = 0; slot->files < files; slot->files++) {
        const int64_t frames = sl_file_frames(run, slot->file + slot->files);
        if (slot->frames + frames > got)
            break;
        slot->frames += frames;
        sl_count *own = memset(sl_counts_of_file(run, slot, slot->files), 0, bytes);
        sl_counts_advance(graph, frames, true, own);
        note_end(run, slot->file + slot->files, own);
        for (int n = 0; n < graph->count; n++) {
            slot->counts[n].steps += own[n].steps;
            slot->counts[n].made += own[n].made;
        }
    }
}

static void list_cuts(const sl_running *run, const sl_slot *slot, int n)
{
    const sl_vertex *v = run->plan->graph->vertices[n];
    const int64_t stride = v->node.step.advance * sl_max(v->node.step.group, 1);
    int64_t *cut = (int64_t *)slot->blocks[run->plan->nodes[n].cuts[SL_HOST]].data;
    int64_t start = 0;
    for (int64_t f = 0; f < slot->files; f++) {
        const sl_count *own = sl_counts_of_file(run, slot, f);
        for (int64_t k = 0; k < own[n].made; k++)
            *cut++ = start + k * stride;
        start += own[v->from[0].node].made * sl_units_per_frame(&v->node);
    }
    *cut = start;
}

void sl_batch_count(sl_running *run, sl_slot *slot)
{
    slot->frames = sl_sources_count(run, slot);
    if (!slot->whole) {
        count_part(run, slot);
        return;
    }
    count_whole_files(run, slot);
    for (int n = 0; n < run->plan->graph->count; n++) {
        if (run->plan->nodes[n].cuts[SL_HOST] != SL_NONE)
            list_cuts(run, slot, n);
    }
}
