#include "signal/channelize.h"

#include "signal/fft_core.jit.h"
#include "signal/fft_plan.h"
#include "signal/samples.cuh"

// A thread sums one column for several steps, which share all their rows but one.
constexpr int steps_together = 8, taps_together = 8;

struct bank {
    const void *in;
    const float *weights;
    int64_t steps;
    int taps;
};

// Calls keep(s, point, sum) for the steps `first + s`.
template <typename T, typename F>
static __device__ __forceinline__ void sum_column(const bank &b, int channels, int64_t first,
                                                  int column, F keep)
{
    sl_cf32 sums[steps_together] = {};
    for (int tap = 0; tap < b.taps; tap += taps_together) {
        const T *const x = static_cast<const T *>(b.in) + (first + tap) * channels + column;
        const float *const weights = b.weights + tap * channels + column;
        const int left = b.taps - tap;
        const int there = int(sl_min(b.steps - first, steps_together)) + left - 1;
        sl_cf32 rows[steps_together + taps_together - 1];
#pragma unroll
        for (int r = 0; r < steps_together + taps_together - 1; r++)
            rows[r] = r < there ? as_complex(x[r * channels]) : sl_cf32{};
        float weight[taps_together];
#pragma unroll
        for (int t = 0; t < taps_together; t++)
            weight[t] = t < left ? __ldg(weights + t * channels) : 0;
#pragma unroll
        for (int t = 0; t < taps_together; t++) {
#pragma unroll
            for (int s = 0; s < steps_together && t < left; s++)
                sums[s] = weigh(weight[t], rows[s + t], sums[s]);
        }
    }
#pragma unroll
    for (int s = 0; s < steps_together; s++)
        keep(s, column + 1 < channels ? column + 1 : 0, sums[s]);
}

// For cuFFT, whose plan takes `rows`, however many steps there are.
template <typename T>
static __global__ void sum_columns(const bank b, int channels, int64_t rows, sl_cf32 *out)
{
    SL_FOR_ITEMS (item, sl_divide_up(rows, steps_together) * channels) {
        const int64_t first = item / channels * steps_together;
        sum_column<T>(b, channels, first, int(item % channels), [&](int s, int point, sl_cf32 sum) {
            if (first + s < rows)
                out[(first + s) * channels + point] = sum;
        });
    }
}

// The sums of a tile of steps go to shared memory, where a team then transforms each row in place.
template <int N> struct tile {
    using core = fft_core<N, FFT_CORE_FORWARD, false, false>;
    static constexpr int threads = 128, teams = threads / core::team;
    static constexpr int steps = teams > steps_together ? teams : steps_together;
    static constexpr int pitch = core::shared_bytes / sizeof(float2);
    static constexpr size_t shared_bytes = size_t{steps} * core::shared_bytes;
};

template <int N>
static __global__ void __launch_bounds__(tile<N>::threads, 3) channelize(const bank b, float2 *out)
{
    using t = tile<N>;
    using core = typename t::core;
    extern __shared__ uint4 shared[];
    float2 *const rows = reinterpret_cast<float2 *>(shared);
    const int team = threadIdx.x / core::team;
    const core fft(threadIdx.x % core::team, rows + team * t::pitch);
    for (int64_t first = blockIdx.x * int64_t(t::steps); first < b.steps;
         first += gridDim.x * int64_t(t::steps)) {
#pragma unroll 2
        for (int item = threadIdx.x; item < t::steps / steps_together * N; item += t::threads) {
            const int row = item / N * steps_together;
            sum_column<sl_cf32>(b, N, first + row, item % N, [&](int s, int point, sl_cf32 sum) {
                rows[(row + s) * t::pitch + point] = {sum.re, sum.im};
            });
        }
        __syncthreads();
#pragma unroll 1
        for (int row = team; row < t::steps && first + row < b.steps; row += t::teams) {
            float2 v[core::each];
#pragma unroll
            for (int e = 0; e < core::each; e++)
                v[e] = rows[row * t::pitch + fft.source(e)];
            fft.template passes<1>(v);
            fft.columns([&](int e, int channel) { out[(first + row) * N + channel] = v[e]; });
        }
        __syncthreads();
    }
}

template <int N = 1024>
static sl_status launch_one_kernel(const sl_work *work, const bank &b, int channels, sl_error *err)
{
    if constexpr (N > FFT_CORE_LEAST) {
        if (channels < N)
            return launch_one_kernel<N / 2>(work, b, channels, err);
    }
    const sl_grid grid = {sl_divide_up(b.steps, tile<N>::steps), tile<N>::threads,
                          tile<N>::shared_bytes, true};
    return sl_launch(work, err, grid, channelize<N>, b, static_cast<float2 *>(work->out[0].data));
}

sl_status sl_channelize_cuda(const sl_work *work, sl_error *err)
{
    const auto *o = static_cast<const channelize_options *>(work->options);
    const bank b = {work->in[0].data, static_cast<const float *>(work->table), work->steps,
                    int(o->taps)};
    const auto *plan = static_cast<const sl_fft_plan *>(work->handle);
    if (!plan)
        return launch_one_kernel(work, b, int(o->channels), err);

    const sl_type type = work->node->in[0]->type;
    const int64_t rows = plan->problem.rows;
    if (sl_launch(work, err, sl_grid_for_items(sl_divide_up(rows, steps_together) * o->channels),
                  type == SL_CF32  ? sum_columns<sl_cf32>
                  : type == SL_F32 ? sum_columns<float>
                                   : sum_columns<double>,
                  b, int(o->channels), rows, static_cast<sl_cf32 *>(work->scratch)) != SL_OK)
        return err->status;
    return plan->run(plan, work, work->scratch, work->out[0].data, rows, err);
}
