#include "api/comparison.h"

#include <math.h>
#include <string.h>

bool sl_comparison_is_exact(const sl_edge *edge)
{
    return edge->fields > 0 || !sl_type_is_float(edge->type);
}

static void note_error(sl_comparison *c, int64_t frame, double error)
{
    if (error <= c->worst)
        return;
    c->worst = error;
    if (error <= SL_TOLERANCE * c->peak)
        return;
    if (c->suspect_count < SL_MAX_SUSPECTS)
        c->suspect_count++;
    c->suspects[c->suspect_count - 1].frame = frame;
    c->suspects[c->suspect_count - 1].error = error;
}

static void excuse_suspects(sl_comparison *c)
{
    int excused = 0;
    while (excused < c->suspect_count && c->suspects[excused].error <= SL_TOLERANCE * c->peak)
        excused++;
    c->suspect_count -= excused;
    memmove(c->suspects, c->suspects + excused, (size_t)c->suspect_count * sizeof *c->suspects);
}

static double float_at(const sl_frames *frames, sl_type type, int64_t i)
{
    return type == SL_F64 ? ((const double *)frames->data)[i] : ((const float *)frames->data)[i];
}

static double distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

static void add_floats(sl_comparison *c, const sl_edge *edge, const sl_frames *got,
                       const sl_frames *expected, int64_t frames)
{
    const int64_t numbers = sl_edge_elements(edge) * (sl_type_is_complex(edge->type) ? 2 : 1);
    for (int64_t i = 0; i < frames * numbers; i++) {
        const double size = fabs(float_at(expected, edge->type, i));
        if (size > c->peak && isfinite(size))
            c->peak = size;
    }
    excuse_suspects(c);
    for (int64_t frame = 0; frame < frames; frame++) {
        double worst = 0;
        for (int64_t i = frame * numbers; i < (frame + 1) * numbers; i++) {
            const double error =
                distance(float_at(got, edge->type, i), float_at(expected, edge->type, i));
            worst = error > worst ? error : worst;
        }
        note_error(c, c->frames + frame, worst);
    }
}

static const char *item_at(const sl_frames *frames, size_t bytes, int64_t i)
{
    return (const char *)frames->data + (size_t)i * bytes;
}

/* How many items of `bytes` are the same before one is not. */
static int64_t equal_items(const sl_frames *a, const sl_frames *b, size_t bytes, int64_t count)
{
    if (count == 0 || memcmp(a->data, b->data, (size_t)count * bytes) == 0)
        return count;
    int64_t i = 0;
    while (memcmp(item_at(a, bytes, i), item_at(b, bytes, i), bytes) == 0)
        i++;
    return i;
}

/* The frame that a record of a numbered list names; past the last record, the latest possible. */
static int64_t frame_of_record(const sl_frames *list, size_t bytes, int64_t record)
{
    int64_t frame = INT64_MAX;
    if (record < list->records)
        memcpy(&frame, item_at(list, bytes, record), sizeof frame);
    return frame;
}

static void add_lists(sl_comparison *c, const sl_edge *edge, const sl_frames *got,
                      const sl_frames *expected, int64_t frames)
{
    const size_t bytes = sl_edge_bytes(edge);
    const int64_t same = equal_items(got, expected, bytes, sl_min(got->records, expected->records));
    const bool records_differ = same < sl_max(got->records, expected->records);
    if (edge->numbered) {
        const int64_t frame =
            sl_min(frame_of_record(got, bytes, same), frame_of_record(expected, bytes, same));
        if (records_differ)
            note_error(c, sl_max(frame, c->frames), INFINITY);
        return;
    }
    for (int64_t frame = 0; frame < frames; frame++) {
        if (got->offsets[frame] != expected->offsets[frame] ||
            got->offsets[frame + 1] != expected->offsets[frame + 1] ||
            expected->offsets[frame + 1] > same || (records_differ && frame == frames - 1)) {
            note_error(c, c->frames + frame, INFINITY);
            return;
        }
    }
}

void sl_comparison_add(sl_comparison *comparison, const sl_edge *edge, const sl_frames *got,
                       const sl_frames *expected, int64_t frames)
{
    if (edge->fields > 0) {
        add_lists(comparison, edge, got, expected, frames);
    } else if (sl_type_is_float(edge->type)) {
        add_floats(comparison, edge, got, expected, frames);
    } else {
        const int64_t same = equal_items(got, expected, sl_edge_bytes(edge), frames);
        if (same < frames)
            note_error(comparison, comparison->frames + same, INFINITY);
    }
    comparison->frames += frames;
}

int64_t sl_comparison_first_difference(const sl_comparison *comparison)
{
    return comparison->suspect_count > 0 ? comparison->suspects[0].frame : -1;
}
