// The spectrum job as an expert writes it by hand: one fused kernel, and a graph for each slot.
#include "ceilings.cuh"

#include <cmath>
#include <vector>

// ---- One kernel: a warp unpacks, tapers and transforms 1024 points as 32 x 32, and adds up power.

constexpr int side = 32, points = side * side, averaged = 16, warps = 4;

static __device__ __forceinline__ float2 times(float2 a, float2 b)
{
    return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)};
}

static constexpr __device__ int reversed(int i)
{
    return (i & 1) << 4 | (i & 2) << 2 | (i & 4) | (i & 8) >> 2 | (i & 16) >> 4;
}

// Leaves its result in bit-reversed order.
template <int Half = side / 2> static __device__ __forceinline__ void transform(float2 (&v)[side])
{
    constexpr float cosine[] = {1,          .98078528F, .92387953F, .83146961F, .70710678F,
                                .55557023F, .38268343F, .19509032F, 0};
#pragma unroll
    for (int i = 0; i < side; i++) {
        if (i & Half)
            continue;
        const int k = i % Half * (side / 2 / Half);
        const float2 a = v[i], b = v[i + Half], d = {a.x - b.x, a.y - b.y};
        const float2 w = {k < 8 ? cosine[k] : -cosine[16 - k], -cosine[k < 8 ? 8 - k : k - 8]};
        v[i] = {a.x + b.x, a.y + b.y};
        v[i + Half] = k == 0 ? d : k == 8 ? float2{d.y, -d.x} : times(d, w);
    }
    if constexpr (Half > 1)
        transform<Half / 2>(v);
}

static __global__ void __launch_bounds__(warps *side)
    spectrum(const uchar2 *in, const float *taper, const float2 *twiddles, float *out, int rows)
{
    __shared__ float2 exchange[warps][side][side + 1];
    const int lane = threadIdx.x % side, warp = threadIdx.x / side;
    const size_t group = blockIdx.x * warps + warp;
    float sums[side] = {};
    for (int row = 0; row < rows; row++) {
        float2 v[side];
        const uchar2 *samples = in + (group * rows + row) * points;
#pragma unroll
        for (int i = 0; i < side; i++) {
            const uchar2 sample = samples[i * side + lane];
            const float weight = taper[i * side + lane];
            v[i] = {(sample.x - 127.5F) * weight, (sample.y - 127.5F) * weight};
        }
        transform(v);
#pragma unroll
        for (int i = 0; i < side; i++)
            exchange[warp][reversed(i)][lane] = times(v[i], twiddles[reversed(i) * side + lane]);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < side; i++)
            v[i] = exchange[warp][lane][i];
        __syncwarp();
        transform(v);
#pragma unroll
        for (int i = 0; i < side; i++)
            sums[i] += v[i].x * v[i].x + v[i].y * v[i].y;
    }
#pragma unroll
    for (int i = 0; i < side; i++)
        out[group * points + reversed(i) * side + lane] = sums[i];
}

double fused_kernel_rate()
{
    constexpr int samples = 1 << 29;
    std::vector<float2> roots(points);
    for (int i = 0; i < points; i++) {
        const double angle = -2 * M_PI * (i / side) * (i % side) / points;
        roots[i] = {float(std::cos(angle)), float(std::sin(angle))};
    }
    const auto in = random_words();
    const auto taper = scaled_hann();
    const auto twiddles = device_array<float2>(points);
    const auto out = device_array<float>(samples / averaged);
    check(
        cudaMemcpy(twiddles.get(), roots.data(), points * sizeof(float2), cudaMemcpyHostToDevice));
    return samples / median_seconds(9, [&] {
               spectrum<<<samples / points / averaged / warps, warps * side>>>(
                   reinterpret_cast<const uchar2 *>(in.get()), taper.get(), twiddles.get(),
                   out.get(), averaged);
           });
}

// ---- A graph a slot: 64 KiB up, three kernels that do next to nothing, 64 KiB down.

static __global__ void touch(int *word)
{
    ++*word;
}

double graph_batch_rate(bool in_order)
{
    constexpr int slots = 8, batches = 4096;
    constexpr size_t bytes = 64 << 10;
    char *host = nullptr;
    check(cudaMallocHost(&host, 2 * slots * bytes));
    const auto device = device_array<char>(slots * bytes);
    cudaStream_t streams[slots];
    cudaEvent_t passed[slots];
    cudaGraphExec_t graphs[slots];
    for (int s = 0; s < slots; s++) {
        check(cudaStreamCreateWithFlags(&streams[s], cudaStreamNonBlocking));
        check(cudaEventCreateWithFlags(&passed[s], cudaEventDisableTiming));
    }
    for (int s = 0; s < slots; s++) {
        char *own = device.get() + s * bytes;
        cudaGraph_t graph;
        check(cudaStreamBeginCapture(streams[s], cudaStreamCaptureModeThreadLocal));
        check(cudaMemcpyAsync(own, host + s * bytes, bytes, cudaMemcpyHostToDevice, streams[s]));
        for (int k = 0; k < 3; k++) {
            if (in_order && k == 1)
                check(cudaStreamWaitEvent(streams[s], passed[(s + slots - 1) % slots],
                                          cudaEventWaitExternal));
            touch<<<1, 1, 0, streams[s]>>>(reinterpret_cast<int *>(own));
            if (in_order && k == 1)
                check(cudaEventRecordWithFlags(passed[s], streams[s], cudaEventRecordExternal));
        }
        check(cudaMemcpyAsync(host + (slots + s) * bytes, own, bytes, cudaMemcpyDeviceToHost,
                              streams[s]));
        check(cudaStreamEndCapture(streams[s], &graph));
        check(cudaGraphInstantiate(&graphs[s], graph));
    }
    return batches / median_seconds(5, [&] {
               for (int b = 0; b < batches; b++) {
                   check(cudaStreamSynchronize(streams[b % slots]));
                   check(cudaGraphLaunch(graphs[b % slots], streams[b % slots]));
               }
           });
}
