/* `histogram` as the closer of a fused run. */
#include "core/histogram.h"

#include "core/histogram_fused.jit.h"
#include "slipstream/fusion.h"

static const char cells_text[] = {
#include "core/histogram.jit.h.inc"
};
static const char closer_text[] = {
#include "core/histogram_fused.jit.h.inc"
};

/* In elements. A block clears and adds up its cells, which a shorter piece does not repay. */
enum { SHORTEST_PIECE = 4 << 10, LONGEST_PIECE = 64 << 10 };

static const char *obstacle(const sl_node *node, const sl_rows *rows)
{
    (void)rows;
    const histogram_options *o = node->options;
    if (node->in[0]->fields > 0)
        return "it counts a list";
    if (node->streams)
        return "on its own it counts many files in one batch";
    if (o->bins + HISTOGRAM_OUTSIDE > HISTOGRAM_SHARED_CELLS)
        return "its bins do not fit in shared memory beside other work";
    if (o->over != SL_ALL && o->over < sl_divide_up(SHORTEST_PIECE, sl_edge_elements(node->in[0])))
        return "its groups are too short to gain";
    return NULL;
}

static void write_closer(const sl_node *node, sl_code *code)
{
    const int cells = (int)((const histogram_options *)node->options)->bins + HISTOGRAM_OUTSIDE;
    int copies = 32;
    while (copies * cells > HISTOGRAM_SHARED_CELLS + 32 * HISTOGRAM_OUTSIDE)
        copies /= 2;
    const sl_type type = node->in[0]->type;
    sl_code_add(code, "histogram_closer<%d, %d, %s>", cells, copies,
                !sl_type_is_float(type) && sl_type_bytes(type) <= 4 ? "true" : "false");
}

static size_t scratch_bytes(const sl_node *node, const sl_rows *rows, int64_t most_steps)
{
    (void)rows, (void)most_steps;
    return histogram_open_bytes(node->options);
}

#if SL_HAVE_CUDA
static sl_status launch(const sl_work *work, const sl_fused *run, sl_error *err)
{
    enum { BLOCKS_PER_MULTIPROCESSOR = 8 };
    const histogram_batch batch = sl_histogram_batch(work);
    if (sl_histogram_clear_cuda(work, &batch, err) != SL_OK)
        return err->status;
    const int64_t share =
        batch.elements / BLOCKS_PER_MULTIPROCESSOR / work->limits->multiprocessors;
    const int64_t piece_rows =
        sl_divide_up(sl_max(SHORTEST_PIECE, sl_min(share, LONGEST_PIECE)), run->rows.span);
    const histogram_job job = {((const histogram_options *)work->options)->layout, batch,
                               sl_divide_up(batch.length / run->rows.span, piece_rows), piece_rows};
    return sl_fused_launch(run, work, batch.groups * job.pieces, &job, err);
}
#endif

const sl_fusion sl_histogram_fusion = {
    .role = SL_FUSE_CLOSER,
    .obstacle = obstacle,
    .headers = {cells_text, closer_text},
    .write = write_closer,
    .scratch_bytes = scratch_bytes,
    .launch = SL_IF_CUDA(launch),
};
