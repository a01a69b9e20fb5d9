#include "core/view.h"

#include <string.h>

sl_view sl_view_of(const sl_edge *edge)
{
    sl_view view = {.rank = edge->shape.rank + 1};
    int64_t stride = 1;
    for (int axis = view.rank - 1; axis >= 0; axis--) {
        view.size[axis] = axis > 0 ? edge->shape.size[axis - 1] : 1;
        view.stride[axis] = stride;
        stride *= view.size[axis];
    }
    return view;
}

void sl_view_cut(sl_view *view, int axis, int64_t first, int64_t step, int64_t count)
{
    view->start += first * view->stride[axis + 1];
    view->stride[axis + 1] *= count > 1 ? step : 1;
    view->size[axis + 1] = count;
}

sl_view sl_view_of_batch(const sl_work *work)
{
    const sl_view *whole = work->options;
    sl_view view = {1, whole->start, {work->steps}, {whole->stride[0]}};
    for (int axis = 1; axis < whole->rank; axis++) {
        const int64_t size = whole->size[axis], stride = whole->stride[axis];
        if (size == 1)
            continue;
        if (view.stride[view.rank - 1] != size * stride)
            view.size[view.rank++] = 1;
        view.size[view.rank - 1] *= size;
        view.stride[view.rank - 1] = stride;
    }
    return view;
}

bool sl_view_is_turn(const sl_view *view, sl_view_turn *turn)
{
    const bool has_cells = view->rank == 4 && view->stride[3] == 1;
    if ((view->rank != 3 && !has_cells) || view->start != 0)
        return false;
    *turn =
        (sl_view_turn){view->size[0], view->size[2], view->size[1], has_cells ? view->size[3] : 1};
    return view->stride[1] == turn->cell && view->stride[2] == turn->columns * turn->cell &&
           view->stride[0] == turn->rows * view->stride[2] && turn->cell <= VIEW_MOST_CELL &&
           sl_min(turn->rows, turn->columns) >= VIEW_TILE / 2;
}

/* `rows` runs of `count` elements, each of `bytes`. Strides count elements. */
typedef struct {
    int64_t rows, row_stride, count, stride;
} runs;

SL_ELEMENT void copy_runs_of(char *restrict out, const char *in, runs r, int64_t bytes)
{
    for (int64_t row = 0; row < r.rows; row++, out += r.count * bytes) {
        const char *from = in + row * r.row_stride * bytes;
        if (r.stride == 1 && r.count > VIEW_MOST_CELL)
            memcpy(out, from, (size_t)(r.count * bytes));
        else
            for (int64_t i = 0; i < r.count; i++)
                memcpy(out + i * bytes, from + i * r.stride * bytes, (size_t)bytes);
    }
}

static void copy_runs(char *out, const char *in, runs r, int64_t bytes)
{
    if (bytes == 1)
        copy_runs_of(out, in, r, 1);
    else if (bytes == 2)
        copy_runs_of(out, in, r, 2);
    else if (bytes == 4)
        copy_runs_of(out, in, r, 4);
    else
        copy_runs_of(out, in, r, 8);
}

/* A band of rows at a time, so that the lines it reads stay in the cache. */
static void copy_turned(char *out, const char *in, sl_view_turn t, int64_t bytes)
{
    enum { BAND = 4 * VIEW_TILE };
    const int64_t cell_bytes = t.cell * bytes, row_stride = t.columns * t.cell;
    for (int64_t top = 0; top < t.rows; top += BAND) {
        const int64_t rows = sl_min(BAND, t.rows - top);
        const runs r =
            t.cell > 1 ? (runs){rows, row_stride, t.cell, 1} : (runs){1, 0, rows, row_stride};
        for (int64_t column = 0; column < t.columns; column++)
            copy_runs(out + (column * t.rows + top) * cell_bytes,
                      in + (top * t.columns + column) * cell_bytes, r, bytes);
    }
}

/* The last two axes at a time. */
static void copy_view(char *out, const char *in, const sl_view *v, int64_t bytes)
{
    const int last = v->rank - 1;
    const runs r = {last > 0 ? v->size[last - 1] : 1, last > 0 ? v->stride[last - 1] : 0,
                    v->size[last], v->stride[last]};
    int64_t blocks = 1;
    for (int axis = 0; axis < last - 1; axis++)
        blocks *= v->size[axis];
    for (int64_t block = 0; block < blocks; block++) {
        int64_t start = v->start, rest = block;
        for (int axis = last - 2; axis >= 0; rest /= v->size[axis--])
            start += rest % v->size[axis] * v->stride[axis];
        copy_runs(out + block * r.rows * r.count * bytes, in + start * bytes, r, bytes);
    }
}

static void view_cpu(const sl_work *work)
{
    const sl_view view = sl_view_of_batch(work);
    const int64_t bytes = (int64_t)sl_type_bytes(work->node->in[0]->type);
    const char *in = work->in[0].data;
    char *out = work->out[0].data;
    sl_view_turn turn;
    if (!sl_view_is_turn(&view, &turn)) {
        copy_view(out, in, &view, bytes);
        return;
    }
    const int64_t matrix_bytes = view.stride[0] * bytes;
    for (int64_t m = 0; m < turn.matrices; m++)
        copy_turned(out + m * matrix_bytes, in + m * matrix_bytes, turn, bytes);
}

const sl_op sl_view_ops[] = {{"", 0, view_cpu, SL_IF_CUDA(sl_view_cuda)}, {0}};
