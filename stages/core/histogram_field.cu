// A block takes a piece of the records. It counts in shared memory if the rows of all the groups
// that the piece touches fit there; otherwise the counts are spread too thinly to contend.
#include "core/histogram_field.h"
#include "slipstream/stage_cuda.cuh"

namespace
{

constexpr int threads = 512;
constexpr int piece_records = 16 << 10;
constexpr int shared_cells = 8 << 10;

__device__ void add(const histogram_batch &batch, int64_t group, int cell, unsigned count)
{
    int64_t *total = histogram_at(histogram_row_of(&batch, group), cell);
    atomicAdd(reinterpret_cast<unsigned long long *>(total), count);
}

template <sl_type Type>
__global__ void __launch_bounds__(threads)
    count_field(histogram_records r, histogram_bins bins, histogram_batch batch, int64_t pieces)
{
    __shared__ unsigned counts[shared_cells];
    const int cells = bins.count + HISTOGRAM_OUTSIDE;
    for (int64_t piece = blockIdx.x; piece < pieces; piece += gridDim.x) {
        const int64_t start = piece * piece_records;
        const int64_t end = sl_min(start + piece_records, r.list.records);
        const int64_t low = histogram_frame_of(&r, start, 0, batch.elements - 1);
        const int64_t high = histogram_frame_of(&r, end - 1, low, batch.elements - 1);
        const int64_t first_group = histogram_group_of(&batch, low);
        const int64_t groups = histogram_group_of(&batch, high) - first_group + 1;
        const int held = groups <= shared_cells / cells ? int(groups) * cells : 0;
        for (int i = threadIdx.x; i < held; i += threads)
            counts[i] = 0;
        __syncthreads();

#pragma unroll 4
        for (int64_t record = start + threadIdx.x; record < end; record += threads) {
            const int64_t frame =
                groups > 1 || r.column.is_frame ? histogram_frame_of(&r, record, low, high) : low;
            const int64_t group = groups > 1 ? histogram_group_of(&batch, frame) : first_group;
            const int cell = histogram_record_cell(&r, &bins, Type, record, frame);
            if (held > 0)
                atomicAdd(&counts[int(group - first_group) * cells + cell], 1U);
            else
                add(batch, group, cell, 1);
        }
        __syncthreads();

        for (int i = threadIdx.x; i < held; i += threads) {
            if (counts[i] > 0)
                add(batch, first_group + i / cells, i % cells, counts[i]);
        }
    }
}

auto kernel_for(sl_type type)
{
    switch (type) {
#define CASE(constant, T)                                                                          \
    case constant:                                                                                 \
        return count_field<constant>;
        SL_EACH_REAL_TYPE(CASE)
#undef CASE
    default:
        __builtin_trap(); // a complex field is two real columns
    }
}

} // namespace

sl_status sl_histogram_field_cuda(const sl_work *work, sl_error *err)
{
    const histogram_batch batch = sl_histogram_batch(work);
    const histogram_records records = sl_histogram_records(work);
    if (sl_histogram_clear_cuda(work, &batch, err) != SL_OK)
        return err->status;
    const int64_t pieces = work->steps > 0 ? sl_divide_up(records.list.records, piece_records) : 0;
    return sl_launch(work, err, {pieces, threads}, kernel_for(records.column.type), records,
                     static_cast<const histogram_options *>(work->options)->layout, batch, pieces);
}
