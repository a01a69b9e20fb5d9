#include "signal/cfar.h"

#include "core/needs.h"

#include <inttypes.h>
#include <math.h>

sl_status sl_cfar_cuda(const sl_work *work, sl_error *err);

static const sl_option cfar_option_table[] = {
    {.name = "train",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(cfar_options, train),
     .required = true,
     .least = 1,
     .most = 1 << 20,
     .help = "cells on each side that measure the noise"},
    {.name = "guard",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(cfar_options, guard),
     .required = true,
     .least = 0,
     .most = 1 << 20,
     .help = "cells on each side, between those and the one tested, that are left out"},
    {.name = "pfa",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(cfar_options, pfa),
     .required = true,
     .help = "the chance that a cell of Gaussian noise's power is a hit, such as 1e-6"},
    {0},
};

static void cfar_cpu(const sl_work *work)
{
    const cfar_job job = cfar_job_of(work);
    for (int64_t start = 0; start < job.cells; start += job.train) {
        const int64_t end = sl_min(start + job.train, job.cells);
        double sum = 0;
        for (int64_t i = end - 1; i >= start; i--)
            job.sums[i] = sum += cfar_cell(&job, i);
        sum = 0;
        for (int64_t i = start + 1; i < end; i++)
            job.sums[i] += sum += cfar_cell(&job, i + job.train - 1);
    }
    for (int64_t i = 0; job.width == 0 && i < job.made; i++)
        job.out[i] = cfar_along_time(&job, i);
    for (int64_t row = 0; job.width > 0 && row < job.made; row += job.width) {
        for (int64_t column = 0; column < job.width; column++)
            job.out[row + column] = cfar_along_row(&job, row + column, column);
    }
}

static const sl_op row_ops[] = {{"", 0, cfar_cpu, SL_IF_CUDA(sl_cfar_cuda)}, {0}};
static const sl_op time_ops[] = {{"", SL_OP_POSITION, cfar_cpu, SL_IF_CUDA(sl_cfar_cuda)}, {0}};

static sl_status cfar_shape(sl_node *node, sl_error *err)
{
    cfar_options *o = node->options;
    const sl_edge *in = node->in[0];
    const int64_t reach = o->train + o->guard, span = 2 * reach + 1;
    if (sl_need_reals(node, err) != SL_OK)
        return err->status;
    if (o->pfa <= 0 || o->pfa >= 1)
        return sl_refuse_option(err, node, "pfa", "pfa is %.6g; it must be above 0 and below 1",
                                o->pfa);
    if (in->in_decibels)
        sl_warn(node,
                "compares powers, but its input is in dB, unless 'db' was undone; let it read the "
                "node before that");
    o->factor = pow(o->pfa, -1 / (2 * (double)o->train)) - 1;
    node->out[0].type = SL_U8;
    node->out[0].in_decibels = node->out[0].per_hertz = false;
    if (sl_edge_elements(in) == 1) {
        node->step = (sl_step){.look = span, .advance = 1, .make = 1, .lead = reach, .pads = true};
        node->ops = time_ops;
    } else if (in->shape.size[in->shape.rank - 1] < span) {
        sl_warn(node,
                "can find nothing: a hit needs %" PRId64 " cells along the last axis, of %s; lower "
                "'train' or 'guard'",
                span, sl_edge_describe(in).text);
    }
    return SL_OK;
}

static size_t cfar_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    (void)on_gpu;
    return sl_size_multiply((size_t)(most_steps + node->step.look - 1),
                            (size_t)sl_edge_elements(node->in[0]) * sizeof(double));
}

const sl_stage sl_stage_cfar = {
    .name = "cfar",
    .help = "Marks the cells that stand out from their neighbours, at a constant rate of false "
            "alarms. It takes powers of any real type, not dB, and works along the last axis, or "
            "along time for scalars. The mask is u8 and lines up with the input; its outer train + "
            "guard cells are 0. Give it to 'compact' for a list.",
    .equals = "x > (pfa ** (-1 / (2 * train)) - 1) * the sum of the 2 * train cells",
    .example = "[generate]\nrange = 0, 100\nframes = 20k\n\n"
               "[cfar]\ntrain = 9\nguard = 2\npfa = 0.3\n\n[discard]\n",
    .options = cfar_option_table,
    .options_bytes = sizeof(cfar_options),
    .shape = cfar_shape,
    .ops = row_ops,
    .scratch_bytes = cfar_scratch_bytes,
};
