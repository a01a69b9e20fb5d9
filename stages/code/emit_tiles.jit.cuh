// The four kernels of a kernel that emits; see emit.jit.h. Their names are used after the user's
// macros, and so have a prefix. `User` calls the user's function:
//
//     User::sl_call(inputs..., frame, i, list)
#ifndef SL_STAGES_EMIT_TILES_JIT_CUH
#define SL_STAGES_EMIT_TILES_JIT_CUH

#include "code/emit_list.jit.h"

namespace emitting
{

constexpr emit_strategy strategy = SL_EMIT_STRATEGY;
constexpr bool roomy = strategy == EMIT_WORST_CASE || strategy == EMIT_WAVES;
constexpr int64_t indices = SL_EMIT_INDICES;
constexpr unsigned most = SL_EMIT_MOST;

// A tile's place is an even offset if its records are in one piece there. If it is odd, one less
// leads to the last page of each thread.
constexpr int64_t missing = -1;

struct sums {
    int64_t before, all;
};

// All threads of a block call this, with a barrier between two calls.
template <typename Sum> __device__ sums scan_block(Sum mine)
{
    __shared__ alignas(16) Sum of_warps[EMIT_TILE / 32];
    Sum through = mine;
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const Sum other = __shfl_up_sync(~0U, through, step);
        if (threadIdx.x % 32 >= step)
            through += other;
    }
    if (threadIdx.x % 32 == 31)
        of_warps[threadIdx.x / 32] = through;
    __syncthreads();
    Sum before = 0, all = 0;
#pragma unroll sizeof(Sum) == 4 ? 8 : 2
    for (int w = 0; w < EMIT_TILE / 32; w++) {
        before = w == threadIdx.x / 32 ? all : before;
        all += of_warps[w];
    }
    return {int64_t(before + through - mine), int64_t(all)};
}

__device__ void fault(const emit_job &j, int64_t index, int cause)
{
    atomicMax(&j.outcome->fault, sl_fault_word(index / indices, cause));
}

// The worst-case room of a thread: record k is EMIT_TILE further on than the one before.
__device__ sl_record *own_room(const emit_job &j, int64_t tile)
{
    return reinterpret_cast<sl_record *>(j.pool) + (tile - j.first_tile) * most * EMIT_TILE +
           threadIdx.x;
}

struct task {
    int64_t frame;
    size_t i;
};

// Keeps a value in a register, where it would be worked out again for each record. All threads of a
// warp call this.
__device__ __forceinline__ unsigned held(unsigned value)
{
    return __shfl_sync(~0U, value, threadIdx.x % 32);
}

__device__ __forceinline__ task task_in(int64_t tile)
{
    const uint64_t index = tile * EMIT_TILE + threadIdx.x;
    const int64_t frame = indices % EMIT_TILE == 0 ? uint64_t(tile) / sl_max(1, indices / EMIT_TILE)
                                                   : index / indices;
    return {frame, indices > EMIT_TILE ? index % indices : held(index % indices)};
}

template <typename User, typename... In>
__device__ __forceinline__ void compute(const emit_job &j, task t, sl_list &list, In... in)
{
    __builtin_assume(t.i < indices);
    if (t.frame < j.frames)
        User::sl_call(in..., t.frame, t.i, &list);
}

// Of the ways to tell the compiler that an input is aligned, only this makes it join the loads.
__device__ __forceinline__ const void *aligned(const void *input)
{
    return __cvta_global_to_generic(__cvta_generic_to_global(input) & ~size_t{15});
}

// A tile that starts after others have ended, none of them awkward, bets on needing no page. A
// thread that loses computes again, and its tile, being awkward, ends the betting.
template <typename User, typename... In>
__device__ __forceinline__ void compute_with_a_bet(const emit_job &j, task t, sl_list &list,
                                                   In... in)
{
    sl_list hasty = {SL_IN_HASTE};
    hasty.spare = held(sl_kept_address(SL_EMIT_KEPT));
    const bool bets =
        blockIdx.x >= j.wary_tiles && ((aligned(in) == in) && ...) && __ldcg(&j.tally->listed) == 0;
    if (bets) {
        compute<User>(j, t, hasty, aligned(in)...);
        if (hasty.next < hasty.spare) {
            list.count = (hasty.next - list.next) / sizeof sl_kept[0];
            return;
        }
        atomicAdd(&j.tally->again, 1);
    }
    compute<User>(j, t, list, in...);
    if (bets && list.count < SL_EMIT_KEPT)
        fault(j, t.frame * indices, EMIT_FAULT_DIFFERS);
}

__device__ int64_t share(int64_t from_first_thread)
{
    __shared__ int64_t shared;
    if (threadIdx.x == 0)
        shared = from_first_thread;
    __syncthreads();
    return shared;
}

// What a tile leaves for the later kernels. Returns whether this is its first thread.
__device__ __forceinline__ bool sign_off(const emit_job &j, int64_t tile, sums s, int64_t place)
{
    const uint64_t index = tile * EMIT_TILE + threadIdx.x;
    if (index % indices == 0 && index / indices < j.frames)
        j.offsets[index / indices] = s.before;
    if (threadIdx.x > 0)
        return false;
    j.starts[tile] = s.all;
    j.places[tile] = place;
    return true;
}

__device__ void leave_awkward(const emit_job &j, int64_t tile, unsigned count, sums s,
                              int64_t place)
{
    if (s.all > 0)
        j.counts[tile * EMIT_TILE + threadIdx.x] = count;
    if (!sign_off(j, tile, s, place) || s.all == 0)
        return;
    j.awkward[atomicAdd(&j.tally->listed, 1)] = uint32_t(tile - j.first_tile);
    if (place == missing)
        atomicAdd(&j.tally->again, sl_min(EMIT_TILE, j.frames * indices - tile * EMIT_TILE));
}

__device__ int64_t take_for_block(const emit_job &j, int64_t bytes)
{
    return share(threadIdx.x == 0 && bytes > 0 ? sl_take_from_pool(j.tally, j.pool_bytes, bytes)
                                               : 0);
}

// The usual case: every thread's records are still in shared memory.
__device__ __forceinline__ void leave_one_piece(const emit_job &j, int64_t tile, unsigned count)
{
    const sums s = scan_block(count);
    const int64_t at = take_for_block(j, s.all * sizeof(sl_record));
    if (at == SL_POOL_FULL)
        return leave_awkward(j, tile, count, s, missing);
    sl_record *to = reinterpret_cast<sl_record *>(j.pool + at) + s.before;
#pragma unroll 1
    for (unsigned k = 0; k < count; k++)
        to[k] = sl_kept[k][threadIdx.x];
    sign_off(j, tile, s, at);
}

__device__ void leave_pages(const emit_job &j, int64_t tile, unsigned count, int64_t page)
{
    if (count % SL_EMIT_KEPT > 0)
        page = sl_turn_page(j.pool, j.pool_bytes, j.tally, page, count);
    const int64_t at = take_for_block(j, EMIT_TILE * sizeof page);
    const bool whole = !__syncthreads_or(at == SL_POOL_FULL || page == SL_POOL_FULL);
    if (whole)
        reinterpret_cast<int64_t *>(j.pool + at)[threadIdx.x] = page;
    leave_awkward(j, tile, count, scan_block(int64_t(count)), whole ? at + 1 : missing);
}

// A block for each tile.
template <typename User, typename... In> __device__ void sl_first_pass(const emit_job &j, In... in)
{
    const int64_t tile = j.first_tile + blockIdx.x;
    sl_list list = {strategy == EMIT_POOL ? SL_IN_PAGES : SL_IN_PLACE,
                    roomy ? own_room(j, tile) : nullptr, EMIT_TILE, roomy ? most : 0, &j};
    if constexpr (sl_may_hurry)
        compute_with_a_bet<User>(j, task_in(tile), list, in...);
    else
        compute<User>(j, task_in(tile), list, in...);
    if (roomy && list.count > most) {
        fault(j, tile * EMIT_TILE + threadIdx.x, EMIT_FAULT_TOO_MANY);
        list.count = most;
    }
    if constexpr (strategy != EMIT_POOL)
        leave_awkward(j, tile, list.count, scan_block(int64_t(list.count)), roomy ? 1 : missing);
    else if (__syncthreads_or(list.count >= SL_EMIT_KEPT))
        leave_pages(j, tile, list.count, list.page);
    else
        leave_one_piece(j, tile, list.count);
}

// One block. It also tells the host how the batch stands.
__device__ void sl_scan_totals(const emit_job &j)
{
    constexpr int each = 8;
    int64_t running = j.tally->records;
    for (int64_t base = j.first_tile; base < j.end_tile; base += each * EMIT_TILE) {
        const int64_t first = base + each * threadIdx.x;
        int64_t totals[each], sum = 0;
#pragma unroll
        for (int k = 0; k < each; k++)
            sum += totals[k] = first + k < j.end_tile ? j.starts[first + k] : 0;
        const sums s = scan_block(sum);
        sum = running + s.before;
#pragma unroll
        for (int k = 0; k < each; sum += totals[k++]) {
            if (first + k < j.end_tile)
                j.starts[first + k] = sum;
        }
        running += s.all;
        __syncthreads();
    }
    if (threadIdx.x > 0)
        return;
    j.tally->records = j.starts[j.end_tile] = running;
    if (j.end_tile * EMIT_TILE < j.frames * indices)
        return;
    if (!j.counting && running != j.outcome->records)
        fault(j, 0, EMIT_FAULT_DIFFERS);
    j.offsets[j.frames] = j.outcome->records = running;
    j.outcome->pool_bytes = roomy ? j.pool_bytes : j.tally->pool_bytes;
}

// A warp for each tile. It completes the offsets too, unless the count has done that.
__device__ void sl_gather_pieces(const emit_job &j)
{
    const int64_t tile = j.first_tile + (int64_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
    if (tile >= j.end_tile)
        return;
    const int64_t start = j.starts[tile], count = j.starts[tile + 1] - start,
                  place = j.places[tile];
    const bool fits = j.tally->records <= j.room;
    if (tile == 0 && threadIdx.x == 0)
        j.outcome->again = !j.counting && strategy == EMIT_WAVES ? j.frames
                           : fits ? sl_divide_up(j.tally->again, indices)
                                  : 0;
    if (j.counting || strategy == EMIT_WAVES) {
        const int64_t end = sl_min(j.frames, sl_divide_up((tile + 1) * EMIT_TILE, indices));
        for (int64_t f = sl_divide_up(tile * EMIT_TILE, indices) + threadIdx.x % 32; f < end;
             f += 32)
            j.offsets[f] += start;
    }
    if (strategy != EMIT_POOL || place % 2 != 0 || !fits)
        return;
    const sl_record *__restrict__ from = reinterpret_cast<const sl_record *>(j.pool + place);
    sl_record *__restrict__ to = static_cast<sl_record *>(j.records) + start;
#pragma unroll 8
    for (int k = threadIdx.x % 32; k < int(count); k += 32)
        to[k] = from[k];
}

__device__ void unpage(const emit_job &j, int64_t page, unsigned count, sl_record *to)
{
    for (unsigned end = count; end > 0;) {
        const sl_page *from = reinterpret_cast<const sl_page *>(j.pool + page);
        const unsigned first = (end - 1) / SL_EMIT_KEPT * SL_EMIT_KEPT;
        for (unsigned k = first; k < end; k++)
            to[k] = from->records[k - first];
        end = first;
        page = from->previous;
    }
}

// Any number of blocks, which share out the awkward tiles.
template <typename User, typename... In>
__device__ void sl_place_the_rest(const emit_job &j, In... in)
{
    for (uint64_t n = blockIdx.x; n < j.tally->listed && j.tally->records <= j.room;
         n += gridDim.x) {
        const int64_t tile = j.first_tile + j.awkward[n], index = tile * EMIT_TILE + threadIdx.x;
        const unsigned count = j.counts[index];
        sl_record *to = static_cast<sl_record *>(j.records) + j.starts[tile] +
                        scan_block(int64_t(count)).before;
        __syncthreads();
        if constexpr (roomy) {
            for (unsigned k = 0; k < count; k++)
                to[k] = own_room(j, tile)[size_t(k) * EMIT_TILE];
        } else if (j.places[tile] != missing) {
            unpage(j, reinterpret_cast<const int64_t *>(j.pool + j.places[tile] - 1)[threadIdx.x],
                   count, to);
        } else {
            sl_list list = {SL_IN_PLACE, to, 1, count};
            compute<User>(j, task_in(tile), list, in...);
            if (list.count != count)
                fault(j, index, EMIT_FAULT_DIFFERS);
        }
    }
}

} // namespace emitting

#endif
