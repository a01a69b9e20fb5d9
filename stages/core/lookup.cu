#include "core/element_bits.cuh"
#include "core/lookup.h"

namespace
{

// A thread makes consecutive elements of the output, so that it divides once and stores once.
template <typename T> constexpr int items = sizeof(T) <= 2 ? 8 : 16 / sizeof(T);

// An entry of the table is `width` elements.
template <typename T>
__global__ void look_up(sl_indices indices, const T *__restrict__ tables, T *__restrict__ out,
                        lookup_sizes s, int64_t width, int64_t elements, sl_outcome *outcome)
{
    SL_FOR_ITEMS (thread, sl_divide_up(elements, items<T>)) {
        const int64_t first = thread * items<T>;
        const int count = int(sl_min(elements - first, items<T>));
        int64_t at = first / width, part = first - at * width;
        int64_t frame = at / s.indices, frame_end = (frame + 1) * s.indices;
        int64_t bad_frame = INT64_MAX;
        sl_vector<T, items<T>> y;
#pragma unroll
        for (int k = 0; k < items<T>; k++) {
            if (k >= count)
                break;
            uint64_t index = sl_index_at(indices, at);
            if (index >= uint64_t(s.entries)) {
                bad_frame = sl_min(bad_frame, frame);
                index = 0;
            }
            y.at[k] = tables[(frame * s.entries + index) * width + part];
            if (count < items<T>)
                out[first + k] = y.at[k];
            part = part + 1 < width ? part + 1 : 0;
            at += part == 0;
            if (at == frame_end) {
                frame++;
                frame_end += s.indices;
            }
        }
        if (count == items<T>)
            reinterpret_cast<decltype(y) *>(out)[thread] = y;
        if (bad_frame != INT64_MAX)
            sl_device_fault(outcome, bad_frame, LOOKUP_OUTSIDE);
    }
}

} // namespace

sl_status sl_lookup_cuda(const sl_work *work, sl_error *err)
{
    const lookup_sizes s = sl_lookup_sizes(work->node);
    return sl_with_bits_of(sl_type_part(work->node->in[1]->type), [&](auto zero) {
        using T = decltype(zero);
        const int64_t width = s.entry_bytes / int64_t{sizeof(T)};
        const int64_t elements = work->steps * s.indices * width;
        return sl_launch(work, err, sl_grid_for_items(sl_divide_up(elements, items<T>)), look_up<T>,
                         sl_input_indices(work, 0), static_cast<const T *>(work->in[1].data),
                         static_cast<T *>(work->out[0].data), s, width, elements, work->outcome);
    });
}
