// How fast a plain kernel, CUB and cuFFT work on data that is already on the GPU.
#include "ceilings.cuh"

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cufft.h>

#include <cmath>
#include <vector>

constexpr int runs = 9;
constexpr int threads = 256;
constexpr int words = 1 << 28;
constexpr double input_bytes = 4.0 * words;

static __device__ size_t thread_number()
{
    return blockIdx.x * size_t(blockDim.x) + threadIdx.x;
}

static __global__ void scramble(uint32_t *out)
{
    uint32_t x = thread_number();
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    out[thread_number()] = x ^ x >> 16;
}

owned<uint32_t> random_words()
{
    auto array = device_array<uint32_t>(words);
    scramble<<<words / threads, threads>>>(array.get());
    return array;
}

static __global__ void read_all(const uint4 *in, size_t count, uint32_t *out)
{
    uint32_t sum = 0;
    for (size_t i = thread_number(); i < count; i += gridDim.x * size_t(blockDim.x)) {
        const uint4 v = in[i];
        sum += v.x ^ v.y ^ v.z ^ v.w;
    }
    if (sum == 0x12345) // keeps the loads, and almost never stores
        *out = sum;
}

double memory_read_rate()
{
    int gpu = 0;
    int multiprocessors = 0;
    check(cudaGetDevice(&gpu));
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu));
    const auto in = random_words();
    const auto out = device_array<uint32_t>(1);
    const auto *vectors = reinterpret_cast<const uint4 *>(in.get());
    return input_bytes / median_seconds(runs, [&] {
               read_all<<<16 * multiprocessors, 512>>>(vectors, words / 4, out.get());
           });
}

double device_copy_rate()
{
    const auto in = random_words();
    const auto out = device_array<uint32_t>(words);
    return 2 * input_bytes / median_seconds(runs, [&] {
               check(cudaMemcpyAsync(out.get(), in.get(), size_t(input_bytes),
                                     cudaMemcpyDeviceToDevice));
           });
}

static double cub_seconds(const std::function<cudaError_t(void *, size_t &)> &call)
{
    size_t bytes = 0;
    check(call(nullptr, bytes));
    const auto scratch = device_array<uint8_t>(bytes);
    return median_seconds(runs, [&] { check(call(scratch.get(), bytes)); });
}

double cub_scan_rate()
{
    const auto in = random_words();
    const auto out = device_array<uint32_t>(words);
    const double seconds = cub_seconds([&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, in.get(), out.get(), words);
    });
    return 2 * input_bytes / seconds;
}

struct is_below {
    uint32_t limit;
    __device__ bool operator()(uint32_t x) const
    {
        return x < limit;
    }
};

double cub_select_rate(double share)
{
    const auto in = random_words();
    const auto out = device_array<uint32_t>(words);
    const auto count = device_array<int>(1);
    const double seconds = cub_seconds([&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, in.get(), out.get(), count.get(), words,
                                     is_below{uint32_t(share * UINT32_MAX)});
    });
    return (1 + share) * input_bytes / seconds;
}

constexpr int bins = 1024;
constexpr int averaged = 16;

static __global__ void unpack_and_taper(const uchar2 *in, const float *taper, float2 *out)
{
    const size_t i = thread_number();
    const uchar2 sample = in[i];
    const float weight = taper[i % bins];
    out[i] = {(sample.x - 127.5F) * weight, (sample.y - 127.5F) * weight};
}

static __global__ void mean_power(const float2 *spectra, float *out)
{
    const size_t i = thread_number();
    const float2 *first = spectra + i / bins * averaged * bins + i % bins;
    float sum = 0;
    for (int row = 0; row < averaged; row++) {
        const float2 x = first[row * bins];
        sum += x.x * x.x + x.y * x.y;
    }
    out[i] = sum / averaged;
}

owned<float> scaled_hann()
{
    std::vector<float> weights(bins);
    for (int i = 0; i < bins; i++)
        weights[i] = (0.5 - 0.5 * std::cos(2 * M_PI * i / bins)) / 127.5;
    auto taper = device_array<float>(bins);
    check(cudaMemcpy(taper.get(), weights.data(), bins * sizeof(float), cudaMemcpyHostToDevice));
    return taper;
}

double cufft_chain_rate()
{
    constexpr int samples = 1 << 27;
    const auto in = random_words();
    const auto taper = scaled_hann();
    const auto spectra = device_array<float2>(samples);
    const auto out = device_array<float>(samples / averaged);
    cufftHandle plan;
    require(cufftPlan1d(&plan, bins, CUFFT_C2C, samples / bins) == CUFFT_SUCCESS, "no cuFFT plan");
    const double seconds = median_seconds(runs, [&] {
        unpack_and_taper<<<samples / threads, threads>>>(reinterpret_cast<const uchar2 *>(in.get()),
                                                         taper.get(), spectra.get());
        require(cufftExecC2C(plan, spectra.get(), spectra.get(), CUFFT_FORWARD) == CUFFT_SUCCESS,
                "cuFFT failed");
        mean_power<<<samples / averaged / threads, threads>>>(spectra.get(), out.get());
    });
    cufftDestroy(plan);
    return samples / seconds;
}
