#include "core/axes.h"
#include "core/view.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sl_view view;
    const char *keep;
} crop_options;

static const sl_option crop_option_table[] = {
    {"keep", SL_OPTION_TEXT, offsetof(crop_options, keep), .required = true,
     .help = "for each axis, the slowest first, 'start:stop', 'start:stop:step' or one index, with "
             "commas between; '...' stands for whole axes"},
    {0},
};

enum { START, STOP, STEP, PARTS };

/* What is typed for one axis. */
typedef struct {
    int colons; /* none for an index */
    bool given[PARTS];
    int64_t part[PARTS];
} slice;

static const slice whole_axis = {.colons = 1};

static bool take(const char **text, const char *word)
{
    while (isspace((unsigned char)**text))
        ++*text;
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_slice(const char **text, slice *s)
{
    const int64_t far = INT64_C(1) << 60; /* beyond any axis, and safe to add to */
    for (*s = (slice){0};; s->colons++) {
        char *end;
        s->part[s->colons] = sl_max(-far, sl_min(strtoll(*text, &end, 10), far));
        s->given[s->colons] = end != *text;
        *text = end;
        if (s->colons == STEP || !take(text, ":"))
            return s->colons > 0 || s->given[START];
    }
}

/* Fills in a slice for each axis. */
static sl_status parse_slices(const sl_node *node, slice *slices, sl_error *err)
{
    const char *keep = ((const crop_options *)node->options)->keep, *text = keep;
    const int rank = node->in[0]->shape.rank;
    slice typed[SL_MAX_RANK + 1];
    int count = 0, gap = -1;
    bool valid = true;
    do {
        if (gap < 0 && take(&text, "..."))
            gap = count;
        else
            valid = take_slice(&text, &typed[count++]);
    } while (valid && count <= rank && take(&text, ","));
    if (valid && count > rank)
        return sl_refuse_option(err, node, "keep", "'keep' has more axes than %s",
                                sl_edge_describe(node->in[0]).text);
    if (!valid || (take(&text, "") && *text))
        return sl_refuse_option(err, node, "keep",
                                "'keep' must be whole numbers as in '100:200, ::2', not '%.64s'",
                                keep);

    for (int axis = 0; axis < rank; axis++)
        slices[axis] = whole_axis;
    for (int k = 0; k < count; k++)
        slices[gap >= 0 && k >= gap ? k + rank - count : k] = typed[k];
    return SL_OK;
}

/* A negative place counts from the end. */
static int64_t place_of(const slice *s, int part, int64_t size, int64_t otherwise)
{
    return !s->given[part] ? otherwise : s->part[part] + (s->part[part] < 0 ? size : 0);
}

static sl_status cut_axis(sl_node *node, int axis, const slice *s, sl_error *err)
{
    const int64_t size = node->in[0]->shape.size[axis], step = s->given[STEP] ? s->part[STEP] : 1;
    if (step == 0)
        return sl_refuse_option(err, node, "keep", "a step cannot be 0");
    const int64_t first = place_of(s, START, size, step > 0 ? 0 : size - 1);
    const int64_t stop = s->colons ? place_of(s, STOP, size, step > 0 ? size : -1) : first + 1;
    if (first < 0 || first >= size || stop < -1 || stop > size)
        return sl_refuse_option(err, node, "keep",
                                "'keep' reaches outside axis %d of %s, which has %" PRId64, axis,
                                sl_edge_describe(node->in[0]).text, size);
    const int64_t count =
        step > 0 ? sl_divide_up(stop - first, step) : sl_divide_up(first - stop, -step);
    if (count <= 0)
        return sl_refuse_option(err, node, "keep", "'keep' leaves nothing of axis %d of %s", axis,
                                sl_edge_describe(node->in[0]).text);

    sl_view_cut(node->options, axis, first, step, count);
    if (s->colons == 0)
        sl_axis_remove(&node->out[0], axis, first);
    else
        sl_axis_resample(&node->out[0], axis, (double)first, (double)step, count);
    return SL_OK;
}

static sl_status crop_shape(sl_node *node, sl_error *err)
{
    const sl_edge *in = node->in[0];
    if (in->shape.rank == 0)
        return sl_refuse(err, node,
                         "needs frames with an axis, not scalars; to cut a stream in time, give "
                         "'read' a 'start' and a 'duration'");
    slice slices[SL_MAX_RANK] = {0};
    ((crop_options *)node->options)->view = sl_view_of(in);
    sl_status status = parse_slices(node, slices, err);
    for (int axis = in->shape.rank - 1; axis >= 0 && status == SL_OK; axis--)
        status = cut_axis(node, axis, &slices[axis], err);
    return status;
}

const sl_stage sl_stage_crop = {
    .name = "crop",
    .help =
        "Keeps a slice of each frame, written as in NumPy. Negative numbers count from the end, "
        "'::-1' flips an axis, and an index removes it. Unlike NumPy it refuses a slice that "
        "reaches outside the frame. A rising run of a spectrum's bins keeps its frequencies.",
    .equals = "x[keep]",
    .example = "[generate]\nsignal = video\nto = u8\nshape = 48x64\nframes = 20\n\n"
               "[crop]\nkeep = 2:-1, ::2\n\n[discard]\n",
    .options = crop_option_table,
    .options_bytes = sizeof(crop_options),
    .shape = crop_shape,
    .ops = sl_view_ops,
};
