// The rates that the benchmarks are held to. Each is a count a second; a failure ends the program.
#ifndef SLIPSTREAM_BENCH_CEILINGS_CUH
#define SLIPSTREAM_BENCH_CEILINGS_CUH

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <memory>

constexpr size_t MiB = size_t{1} << 20;

// Bytes.
double file_read_rate(const char *path);
double upload_rate();
double duplex_rate(); // each way
double memory_read_rate();
// Bytes read and written.
double device_copy_rate();
double cub_scan_rate();
double cub_select_rate(double share);
// Samples.
double cufft_chain_rate();
double fused_kernel_rate();
// Chunks.
double two_passes_rate();
// Batches.
double graph_batch_rate(bool in_order);
// Turns.
double conditional_node_rate();

void require(bool holds, const char *what);
void check(cudaError_t code);

// The median over `runs` calls of `work`, after one more to warm up, until the GPU is idle.
double median_seconds(int runs, const std::function<void()> &work);

template <typename T> using owned = std::unique_ptr<T, cudaError_t (*)(void *)>;

template <typename T> owned<T> device_array(size_t count)
{
    T *array = nullptr;
    check(cudaMalloc(&array, count * sizeof(T)));
    return {array, cudaFree};
}

owned<uint32_t> random_words(); // 1 GiB
owned<float> scaled_hann();     // of 1024 points

#endif
