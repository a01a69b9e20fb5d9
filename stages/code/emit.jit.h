/*
 * What the host and the code of a kernel that emits agree on.
 *
 * The batch is cut into tiles of consecutive indices. Each is computed once, which gives its total;
 * a scan of the totals says where its records go; and then they are put there, from wherever the
 * tile left them.
 */
#ifndef SL_STAGES_EMIT_JIT_H
#define SL_STAGES_EMIT_JIT_H

#include "slipstream/element.jit.h"

typedef enum { EMIT_POOL, EMIT_TWO_PASS, EMIT_WORST_CASE, EMIT_WAVES } emit_strategy;

/* The first three are those of SL_CODE_CRASHES. */
enum { EMIT_FAULT_TOO_MANY = 3, EMIT_FAULT_DIFFERS };

enum { EMIT_TILE = 256 };

/* Zero at the start of a batch; all but the last, of a wave. */
typedef struct {
    unsigned long long pool_bytes; /* asked for, whether they were there or not */
    unsigned long long again;      /* indices that must be computed again */
    unsigned long long listed;     /* tiles in `awkward` */
    int64_t records;               /* in the tiles scanned so far */
} emit_tally;

typedef struct {
    int64_t frames;
    int64_t first_tile, end_tile; /* of this wave; otherwise all */
    int wary_tiles;               /* as many as the GPU runs at once */
    bool counting;                /* the offsets are still to be made */

    char *pool;
    int64_t pool_bytes;
    emit_tally *tally;
    int64_t *starts;   /* by tile, and one more: its total, and after the scan its first record */
    int64_t *places;   /* by tile: where in the pool its records lie */
    uint32_t *awkward; /* the tiles whose records are not in one piece there */
    uint32_t *counts;  /* by index, of those tiles */

    void *records;
    int64_t room; /* in records */
    int64_t *offsets;
    sl_outcome *outcome;
} emit_job;

/* Where the CPU stands in a batch. */
typedef struct {
    void *records;
    int64_t room, count; /* in records; the count goes on past the room */
    int64_t frame, end_frame;
    bool too_many;
} emit_walk;

#endif
