/* What arithmetic on elements needs. Part of stage.h, and of all code compiled at run time. */
#ifndef SLIPSTREAM_ELEMENT_JIT_H
#define SLIPSTREAM_ELEMENT_JIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks arithmetic that is written once, in a header, for the CPU and the GPU. */
#ifdef __CUDACC__
#define SL_ELEMENT static __host__ __device__ __forceinline__
#else
#define SL_ELEMENT static inline __attribute__((always_inline))
#endif

typedef enum {
    SL_U8,
    SL_I8,
    SL_U16,
    SL_I16,
    SL_U32,
    SL_I32,
    SL_U64,
    SL_I64,
    SL_F32,
    SL_F64,
    SL_CU8,
    SL_CS8,
    SL_CS16,
    SL_CF32,
    SL_TYPE_COUNT
} sl_type;

/* These call X(constant, C type) for each type, to write the cases of a switch once. */
#define SL_EACH_INTEGER_TYPE(X)                                                                    \
    X(SL_U8, uint8_t)                                                                              \
    X(SL_I8, int8_t)                                                                               \
    X(SL_U16, uint16_t)                                                                            \
    X(SL_I16, int16_t)                                                                             \
    X(SL_U32, uint32_t)                                                                            \
    X(SL_I32, int32_t)                                                                             \
    X(SL_U64, uint64_t)                                                                            \
    X(SL_I64, int64_t)
#define SL_EACH_REAL_TYPE(X) SL_EACH_INTEGER_TYPE(X) X(SL_F32, float) X(SL_F64, double)

#ifdef __CUDACC__
#define SL_ALIGNED(bytes) __align__(bytes)
#else
#define SL_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

typedef struct SL_ALIGNED(2) {
    uint8_t re, im;
} sl_cu8;

typedef struct SL_ALIGNED(2) {
    int8_t re, im;
} sl_cs8;

typedef struct SL_ALIGNED(4) {
    int16_t re, im;
} sl_cs16;

typedef struct SL_ALIGNED(8) {
    float re, im;
} sl_cf32;

#define SL_MAX_INPUTS 8
#define SL_MAX_OUTPUTS 4

#define SL_MAX_DOUBTS 2

/* Frames whose result is written, but deserves a warning. */
typedef struct {
    unsigned long long frames, word; /* how many, and the largest sl_fault_word */
} sl_doubts;

/* What an op tells the host. It lies in the memory that the op runs in. */
typedef struct {
    int64_t records;          /* SL_OP_COUNTS: in this batch's list, whether they fit or not */
    unsigned long long fault; /* SL_OP_CHECKS: 0, or the largest sl_fault_word */
    /* Of a node with a pool. */
    int64_t pool_bytes; /* that it would have used; the pool grows to that for later batches */
    int64_t again;      /* frames that this op computed a second time */
    sl_doubts doubts[SL_MAX_DOUBTS]; /* SL_OP_CHECKS: the op clears them for each batch */
    int64_t turns;                   /* that a loop took in this call, for the clock of `sim` */
} sl_outcome;

/* `frame` counts from the op's first; `fault` indexes the stage's `faults`. Earlier is larger. */
SL_ELEMENT unsigned long long sl_fault_word(int64_t frame, int fault)
{
    return ~((unsigned long long)frame << 8 | (unsigned)fault);
}

SL_ELEMENT int64_t sl_fault_frame(unsigned long long word)
{
    return (int64_t)(~word >> 8);
}

SL_ELEMENT int sl_fault_number(unsigned long long word)
{
    return (int)(~word & 255);
}

SL_ELEMENT int64_t sl_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

SL_ELEMENT int64_t sl_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

SL_ELEMENT int64_t sl_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b > 0);
}

#endif
