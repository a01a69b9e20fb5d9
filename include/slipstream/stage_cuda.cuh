// What a stage's .cu file needs: error checks, launches, and kernels for work element by element.
#ifndef SLIPSTREAM_STAGE_CUDA_CUH
#define SLIPSTREAM_STAGE_CUDA_CUH

#include "slipstream/launch.h"

#include <cuda_runtime.h>

static inline sl_status sl_cuda_status(cudaError_t code, const sl_node *node, sl_error *err)
{
    return code == cudaSuccess ? SL_OK : sl_fail(err, node, "CUDA: %s", cudaGetErrorString(code));
}

// Returns from an op if a CUDA call fails. It uses the op's `work` and `err`.
#define SL_CUDA(call)                                                                              \
    do {                                                                                           \
        if (sl_cuda_status(call, work->node, err) != SL_OK)                                        \
            return err->status;                                                                    \
    } while (0)

static inline cudaStream_t sl_stream(const sl_work *work)
{
    return static_cast<cudaStream_t>(work->stream);
}

static __device__ inline void sl_device_fault(sl_outcome *outcome, int64_t frame, int fault)
{
    atomicMax(&outcome->fault, sl_fault_word(frame, fault));
}

static __device__ inline void sl_device_doubt(sl_outcome *outcome, int64_t frame, int doubt)
{
    atomicAdd(&outcome->doubts[doubt].frames, 1);
    atomicMax(&outcome->doubts[doubt].word, sl_fault_word(frame, doubt));
}

// What a kernel asks for. It may get fewer blocks than tiles, so it strides by gridDim.x.
struct sl_grid {
    int64_t tiles; // pieces of work, each for one block; with none, nothing is launched
    int threads = 256;
    size_t shared_bytes = 0; // dynamic
    bool resident = false;   // no more blocks than the device runs at once
    int64_t items = 0;       // from sl_grid_for_items
};

// The grid for a kernel that gives each thread one item, by way of SL_FOR_ITEMS. Its blocks may get
// 32, 64, 128 or 256 threads.
static inline sl_grid sl_grid_for_items(int64_t items)
{
    sl_grid grid{sl_divide_up(items, sl_grid{}.threads)};
    grid.items = items;
    return grid;
}

#define SL_FOR_ITEMS(i, items)                                                                     \
    for (int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x; (i) < (items);                \
         (i) += gridDim.x * int64_t(blockDim.x))

// Asking CUDA would slow every launch, so each thread remembers the answers for its device.
static inline sl_status sl_find_needs(const sl_work *work, const void *kernel,
                                      sl_kernel_needs *needs, sl_error *err)
{
    struct answer {
        const void *kernel;
        const sl_limits *limits;
        sl_kernel_needs needs;
    };
    constexpr int room = 8;
    static thread_local answer answers[room];
    static thread_local int oldest;
    for (const answer &known : answers) {
        if (known.kernel == kernel && known.limits == work->limits) {
            *needs = known.needs;
            return SL_OK;
        }
    }
    cudaFuncAttributes found;
    SL_CUDA(cudaFuncGetAttributes(&found, kernel));
    *needs = {found.numRegs, found.sharedSizeBytes, found.maxThreadsPerBlock};
    answers[oldest] = {kernel, work->limits, *needs};
    oldest = (oldest + 1) % room;
    return SL_OK;
}

// Every kernel is launched here, on the op's stream.
template <typename... Parameters, typename... Arguments>
static sl_status sl_launch(const sl_work *work, sl_error *err, sl_grid grid,
                           void (*kernel)(Parameters...), Arguments... arguments)
{
    constexpr size_t shared_bytes_without_asking = size_t{48} << 10;
    if (grid.tiles <= 0)
        return SL_OK;
    const sl_launch_wish wish = {grid.tiles,    grid.threads, grid.shared_bytes,
                                 grid.resident, grid.items,   false};
    sl_kernel_needs needs{};
    sl_launch_shape shape;
    if (sl_find_needs(work, reinterpret_cast<const void *>(kernel), &needs, err) != SL_OK ||
        sl_launch_settle(work, &needs, &wish, &shape, err) != SL_OK)
        return err->status;
    // All that there is, since another node or thread may launch this kernel with another size.
    if (shape.shared_bytes > shared_bytes_without_asking)
        SL_CUDA(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 int(work->limits->shared_bytes_per_block - needs.shared_bytes)));
    kernel<<<unsigned(shape.blocks), shape.threads, grid.shared_bytes, sl_stream(work)>>>(
        arguments...);
    return sl_cuda_status(cudaGetLastError(), work->node, err);
}

// Calls `f` with a zero of the C type of an integer type, and returns its result.
template <typename F> static sl_status sl_with_integer_type(sl_type type, F f)
{
    switch (type) {
#define SL_CASE(constant, T)                                                                       \
    case constant:                                                                                 \
        return f(static_cast<T>(0));
        SL_EACH_INTEGER_TYPE(SL_CASE)
#undef SL_CASE
    default:
        __builtin_trap(); // `shape` lets no other through
    }
}

template <typename F> static sl_status sl_with_real_type(sl_type type, F f)
{
    if (type == SL_F32)
        return f(0.0F);
    return type == SL_F64 ? f(0.0) : sl_with_integer_type(type, f);
}

// N elements that one instruction loads or stores.
template <typename T, int N> struct alignas(sizeof(T) * N) sl_vector {
    T at[N];
};

template <typename V> static inline bool sl_is_aligned_for(const void *address)
{
    return reinterpret_cast<uintptr_t>(address) % alignof(V) == 0;
}

constexpr int sl_vectors_per_thread = 4; // loads in flight before the first is used

template <int N, typename In, typename Out, typename F>
static __global__ void sl_elements_kernel(const In *__restrict__ in, Out *__restrict__ out,
                                          int64_t count, F f)
{
    const int64_t vectors = count / N;
    const int64_t tile = int64_t(blockDim.x) * sl_vectors_per_thread;
    for (int64_t base = blockIdx.x * tile + threadIdx.x; base < vectors; base += gridDim.x * tile) {
        sl_vector<In, N> x[sl_vectors_per_thread];
#pragma unroll
        for (int k = 0; k < sl_vectors_per_thread; k++) {
            const int64_t v = base + int64_t(k) * blockDim.x;
            if (v < vectors)
                x[k] = reinterpret_cast<const sl_vector<In, N> *>(in)[v];
        }
#pragma unroll
        for (int k = 0; k < sl_vectors_per_thread; k++) {
            const int64_t v = base + int64_t(k) * blockDim.x;
            if (v >= vectors)
                break;
            sl_vector<Out, N> y;
#pragma unroll
            for (int j = 0; j < N; j++)
                y.at[j] = f(x[k].at[j], v * N + j);
            reinterpret_cast<sl_vector<Out, N> *>(out)[v] = y;
        }
    }
    const int64_t rest = vectors * N + threadIdx.x;
    if (blockIdx.x == 0 && rest < count)
        out[rest] = f(in[rest], rest);
}

// out[0][i] = f(in[0][i], i) for i below `count`, 16 bytes at a time where the input's address
// allows. `f` is a __device__ lambda; the sizes of In and Out are powers of two.
template <typename In, typename Out, typename F>
static sl_status sl_launch_elements(const sl_work *work, sl_error *err, int64_t count, F f)
{
    constexpr int wide = 16 / (sizeof(In) > sizeof(Out) ? sizeof(In) : sizeof(Out));
    const auto *in = static_cast<const In *>(work->in[0].data);
    auto *out = static_cast<Out *>(work->out[0].data);
    const bool aligned = sl_is_aligned_for<sl_vector<In, wide>>(in);
    const int64_t per_thread = int64_t{sl_vectors_per_thread} * (aligned ? wide : 1);
    return sl_launch(work, err, sl_grid_for_items(sl_divide_up(count, per_thread)),
                     aligned ? sl_elements_kernel<wide, In, Out, F>
                             : sl_elements_kernel<1, In, Out, F>,
                     in, out, count, f);
}

#endif
