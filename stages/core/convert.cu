#include "core/convert.jit.h"

#include "slipstream/stage_cuda.cuh"

template <typename In> static sl_status to_f32(const sl_work *work, int64_t count, sl_error *err)
{
    const auto *o = static_cast<const convert_options *>(work->options);
    const float offset = float(o->offset), scale = float(o->scale);
    return sl_launch_elements<In, float>(
        work, err, count, [=] __device__(In x, int64_t) { return convert_f32(x, offset, scale); });
}

template <typename Out, int least, int most>
static sl_status from_f32(const sl_work *work, int64_t count, sl_error *err)
{
    const auto *o = static_cast<const convert_options *>(work->options);
    const float offset = float(o->offset), scale = float(o->scale);
    return sl_launch_elements<float, Out>(work, err, count, [=] __device__(float x, int64_t) {
        return Out(convert_round_narrow(convert_f32(x, offset, scale), least, most));
    });
}

static sl_status convert_in_f32(const sl_work *work, int64_t count, sl_error *err)
{
    const auto *o = static_cast<const convert_options *>(work->options);
#define CONVERT_PAIR(constant, T, least, most)                                                     \
    if (o->load == constant)                                                                       \
        return to_f32<T>(work, count, err);                                                        \
    if (o->store == constant)                                                                      \
        return from_f32<T, least, most>(work, count, err);
    CONVERT_EACH_NARROW_TYPE(CONVERT_PAIR)
#undef CONVERT_PAIR
    return to_f32<float>(work, count, err);
}

constexpr int values_per_thread = 8;

// One kernel for each input type; every thread takes the same branch to the output's.
template <typename In>
static __global__ void in_f64_kernel(convert_options o, const In *__restrict__ in,
                                     void *__restrict__ out, int64_t count)
{
    const int64_t tile = int64_t(blockDim.x) * values_per_thread;
    for (int64_t base = blockIdx.x * tile + threadIdx.x; base < count; base += gridDim.x * tile) {
        In x[values_per_thread];
#pragma unroll
        for (int k = 0; k < values_per_thread; k++)
            x[k] = in[sl_min(base + k * blockDim.x, count - 1)];
#pragma unroll
        for (int k = 0; k < values_per_thread; k++) {
            const int64_t i = base + k * blockDim.x;
            if (i < count)
                convert_store(o.store, out, i, convert_f64(double(x[k]), o.offset, o.scale));
        }
    }
}

static __global__ void unscaled_kernel(convert_options o, const uint64_t *__restrict__ in,
                                       void *__restrict__ out, int64_t count)
{
    SL_FOR_ITEMS (i, count)
        convert_unscaled(o.load, o.store, in[i], out, i);
}

extern "C" sl_status sl_convert_cuda(const sl_work *work, sl_error *err)
{
    const auto &o = *static_cast<const convert_options *>(work->options);
    const void *in = work->in[0].data;
    void *out = work->out[0].data;
    const int64_t count = work->steps * o.values;
    switch (o.route) {
    case CONVERT_COPY:
        SL_CUDA(cudaMemcpyAsync(out, in, count * sl_type_bytes(o.load), cudaMemcpyDeviceToDevice,
                                sl_stream(work)));
        return SL_OK;
    case CONVERT_IN_F32:
        return convert_in_f32(work, count, err);
    case CONVERT_UNSCALED:
        return sl_launch(work, err, sl_grid_for_items(count), unscaled_kernel, o,
                         static_cast<const uint64_t *>(in), out, count);
    default:
        return sl_with_real_type(o.load, [&](auto zero) {
            using In = decltype(zero);
            return sl_launch(work, err, sl_grid_for_items(sl_divide_up(count, values_per_thread)),
                             in_f64_kernel<In>, o, static_cast<const In *>(in), out, count);
        });
    }
}
