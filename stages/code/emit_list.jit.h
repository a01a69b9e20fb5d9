/*
 * What sl_emit does with a record. The text before this defines `sl_record` and these:
 *
 *     SL_EMIT_STRATEGY, SL_EMIT_MOST, SL_EMIT_INDICES (of a frame), SL_EMIT_KEPT (by a thread)
 */
#ifndef SL_STAGES_EMIT_LIST_JIT_H
#define SL_STAGES_EMIT_LIST_JIT_H

#include "code/emit.jit.h"

#ifndef __CUDACC__

typedef struct {
    sl_record *to;
    int64_t room, count;
} sl_list;

SL_ELEMENT void sl_put(sl_list *list, sl_record record)
{
    if (list->count < list->room)
        list->to[list->count] = record;
    list->count++;
}

typedef void sl_emitter(const void *const *in, int64_t frame, size_t i, sl_list *out);

/* The frame is kept in memory, where it is found after a crash. */
SL_ELEMENT void sl_walk_frames(sl_emitter *compute, const void *const *in, int64_t *offsets,
                               volatile emit_walk *walk)
{
    sl_list list = {(sl_record *)walk->records, walk->room, walk->count};
    for (int64_t frame = walk->frame; frame < walk->end_frame; walk->frame = ++frame) {
        for (size_t i = 0; i < SL_EMIT_INDICES; i++) {
            const int64_t earlier = list.count;
            compute(in, frame, i, &list);
            if (SL_EMIT_STRATEGY >= EMIT_WORST_CASE && list.count - earlier > SL_EMIT_MOST) {
                walk->too_many = true;
                return;
            }
        }
        walk->count = list.count;
        if (offsets)
            offsets[frame + 1] = list.count;
    }
}

#else

/* A thread keeps its latest records in shared memory. Each time that fills, it moves them to a page
 * in the pool, so that however many there are, none is computed twice. */
struct alignas(16) sl_page {
    sl_record records[SL_EMIT_KEPT];
    int64_t previous;
};

enum : int64_t { SL_NO_PAGE = -1, SL_POOL_FULL = -2 };

/* Haste needs a spare row for what has no room, and is a poor bet if few records are kept. */
constexpr bool sl_may_hurry = SL_EMIT_STRATEGY == EMIT_POOL && SL_EMIT_KEPT >= 4;

__shared__ sl_record sl_kept[SL_EMIT_KEPT + sl_may_hurry][EMIT_TILE];

/* Returns SL_POOL_FULL if they are not there. */
static __device__ int64_t sl_take_from_pool(emit_tally *tally, int64_t pool_bytes, int64_t bytes)
{
    const int64_t at = atomicAdd(&tally->pool_bytes, (bytes + 15) / 16 * 16);
    return at + bytes <= pool_bytes ? at : SL_POOL_FULL;
}

/* All threads take from one counter, so a thread that needs many pages takes up to eight at once.
 * `count` is of its records, with those that this page is for. */
static __device__ __noinline__ int64_t sl_turn_page(char *pool, int64_t pool_bytes,
                                                    emit_tally *tally, int64_t previous,
                                                    unsigned count)
{
    const unsigned number = (count - 1) / SL_EMIT_KEPT + 1;
    const unsigned together = number < 8 ? 1 << (31 - __clz(number)) : 8;
    const int64_t at = number % together > 0
                           ? previous + sizeof(sl_page)
                           : sl_take_from_pool(tally, pool_bytes, together * sizeof(sl_page));
    if (at == SL_POOL_FULL || previous == SL_POOL_FULL)
        return SL_POOL_FULL;
    sl_page *page = reinterpret_cast<sl_page *>(pool + at);
#pragma unroll 1 /* its registers count against the user's loop */
    for (int k = 0; k < SL_EMIT_KEPT; k++)
        page->records[k] = sl_kept[k][threadIdx.x];
    page->previous = previous;
    return at;
}

enum sl_keeping {
    SL_IN_PLACE, /* record k goes to to[k * stride], while there is room */
    SL_IN_PAGES,
    SL_IN_HASTE /* with no pages and no count, so that sl_put needs no branch */
};

SL_ELEMENT unsigned sl_kept_address(int k)
{
    return __cvta_generic_to_shared(sl_kept[k] + threadIdx.x);
}

/* Once the user's function is inlined, `keeping` and `stride` are constants. */
struct sl_list {
    sl_keeping keeping;
    sl_record *to;
    int stride;
    unsigned room;
    const emit_job *job;
    unsigned count = 0;
    unsigned next = sl_kept_address(0); /* short, so a step is cheap */
    unsigned spare;                     /* in haste, `next` stops at this */
    int64_t page = SL_NO_PAGE;
};

SL_ELEMENT void sl_put(sl_list *list, sl_record record)
{
    if (list->keeping != SL_IN_PLACE)
        *static_cast<sl_record *>(__cvta_shared_to_generic(list->next)) = record;
    else if (list->count < list->room)
        list->to[size_t(list->count) * list->stride] = record;
    list->next += sizeof sl_kept[0];
    if (list->keeping == SL_IN_HASTE)
        list->next = min(list->next, list->spare);
    asm("" : "+r"(list->next)); /* or its old value is kept too, at a move for every test */
    if (++list->count % SL_EMIT_KEPT == 0 && list->keeping == SL_IN_PAGES) {
        const emit_job *j = list->job;
        list->page = sl_turn_page(j->pool, j->pool_bytes, j->tally, list->page, list->count);
        list->next -= SL_EMIT_KEPT * sizeof sl_kept[0];
    }
}

#endif
#endif
