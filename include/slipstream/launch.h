/*
 * Picks the shape of every launch, from what the kernel asks for and the device's limits. It is
 * plain C that calls nothing, so it can be tried on the limits of any GPU.
 */
#ifndef SLIPSTREAM_LAUNCH_H
#define SLIPSTREAM_LAUNCH_H

#include "slipstream/stage.h"

enum {
    SL_WARP = 32,
    SL_REGISTER_FILES = 4,   /* in a multiprocessor; a warp's registers lie in one */
    SL_REGISTER_GRAIN = 256, /* of a warp's registers */
    SL_SHARED_GRAIN = 128,   /* of a block's shared memory */
};

/* Grids run along x alone, where the limit is not 65,535. */
#define SL_MOST_BLOCKS INT32_MAX

/* What the compiler made of a kernel. */
typedef struct {
    int registers;       /* a thread */
    size_t shared_bytes; /* static */
    int most_threads;    /* a block */
} sl_kernel_needs;

typedef struct {
    int64_t tiles;       /* pieces of work, each for one block of `threads` */
    int threads;         /* a block */
    size_t shared_bytes; /* dynamic */
    bool resident;       /* no more blocks than the device runs at once */
    int64_t items;       /* unless 0, each is one thread's, and a smaller block will do */
    bool block_a_tile;   /* the kernel does not stride, so it cannot take fewer blocks */
} sl_launch_wish;

typedef struct sl_launch_shape {
    int64_t blocks;
    int threads;
    size_t shared_bytes;    /* static and dynamic */
    int per_multiprocessor; /* blocks that can run there at once */
    const char *why_not;    /* NULL, or why it cannot be launched */
} sl_launch_shape;

static inline int64_t sl_round_up(int64_t value, int64_t grain)
{
    return sl_divide_up(value, grain) * grain;
}

/* How many such blocks one multiprocessor holds. */
static inline int sl_occupancy(const sl_limits *limits, const sl_kernel_needs *needs, int threads,
                               size_t shared_bytes)
{
    if (threads > limits->threads_per_block || threads > needs->most_threads ||
        shared_bytes > limits->shared_bytes_per_block)
        return 0;
    const int64_t warp_registers =
        sl_round_up(sl_max(needs->registers, 1) * SL_WARP, SL_REGISTER_GRAIN);
    const int64_t warps = sl_min(limits->threads_per_multiprocessor / SL_WARP,
                                 limits->registers_per_multiprocessor / SL_REGISTER_FILES /
                                     warp_registers * SL_REGISTER_FILES);
    /* The driver keeps for each block what none may ask for. */
    const size_t kept = limits->shared_bytes_per_multiprocessor - limits->shared_bytes_per_block;
    const int64_t shared = sl_round_up(sl_max((int64_t)(shared_bytes + kept), 1), SL_SHARED_GRAIN);
    return (int)sl_min(
        sl_min(limits->blocks_per_multiprocessor, warps / sl_divide_up(threads, SL_WARP)),
        (int64_t)limits->shared_bytes_per_multiprocessor / shared);
}

/* Halving a block pays if it does not fit, if more threads then run at once, or if there are too
 * few blocks to reach every multiprocessor. */
static inline int sl_threads_for_items(const sl_limits *limits, const sl_kernel_needs *needs,
                                       const sl_launch_wish *wish, size_t shared_bytes)
{
    int threads = wish->threads;
    for (; threads % (2 * SL_WARP) == 0; threads /= 2) {
        const int whole = sl_occupancy(limits, needs, threads, shared_bytes);
        const bool fuller = sl_occupancy(limits, needs, threads / 2, shared_bytes) > 2 * whole;
        if (whole > 0 && !fuller && sl_divide_up(wish->items, threads) >= limits->multiprocessors)
            break;
    }
    return threads;
}

/* With no work there are no blocks, and nothing is to be launched. */
static inline sl_launch_shape
sl_launch_choose(const sl_limits *limits, const sl_kernel_needs *needs, const sl_launch_wish *wish)
{
    sl_launch_shape shape = {sl_max(wish->tiles, 0), wish->threads,
                             sl_size_add(needs->shared_bytes, wish->shared_bytes), 0, NULL};
    if (wish->items > 0) {
        shape.threads = sl_threads_for_items(limits, needs, wish, shape.shared_bytes);
        shape.blocks = sl_divide_up(wish->items, shape.threads);
    }
    shape.per_multiprocessor = sl_occupancy(limits, needs, shape.threads, shape.shared_bytes);
    if (shape.shared_bytes > limits->shared_bytes_per_block)
        shape.why_not = "needs more shared memory than this GPU has";
    else if (shape.per_multiprocessor == 0)
        shape.why_not = "needs a larger block than this GPU can run";
    else if (wish->block_a_tile && shape.blocks > SL_MOST_BLOCKS)
        shape.why_not = "needs too many blocks for one batch; lower 'batch'";
    else if (wish->resident && !wish->block_a_tile)
        shape.blocks =
            sl_min(shape.blocks, (int64_t)shape.per_multiprocessor * limits->multiprocessors);
    shape.blocks = shape.why_not ? 0 : sl_min(shape.blocks, SL_MOST_BLOCKS);
    return shape;
}

/* Told of each launch of a batch, for `check --launches`. */
typedef struct sl_launch_watcher {
    void (*see)(void *context, const sl_launch_shape *shape, const sl_kernel_needs *needs);
    void *context;
} sl_launch_watcher;

/* For an op that has work to launch. */
static inline sl_status sl_launch_settle(const sl_work *work, const sl_kernel_needs *needs,
                                         const sl_launch_wish *wish, sl_launch_shape *shape,
                                         sl_error *err)
{
    *shape = sl_launch_choose(work->limits, needs, wish);
    if (shape->why_not)
        return sl_fail(err, work->node, "%s", shape->why_not);
    if (work->watcher)
        work->watcher->see(work->watcher->context, shape, needs);
    return SL_OK;
}

#endif
