// For kernels that move elements without caring what they mean.
#ifndef SL_STAGES_ELEMENT_BITS_CUH
#define SL_STAGES_ELEMENT_BITS_CUH

#include "slipstream/stage_cuda.cuh"

// Calls `f` with a zero of the unsigned type as large as `type`, and returns its result.
template <typename F> static sl_status sl_with_bits_of(sl_type type, F f)
{
    switch (sl_type_bytes(type)) {
    case 1:
        return f(uint8_t{});
    case 2:
        return f(uint16_t{});
    case 4:
        return f(uint32_t{});
    default:
        return f(uint64_t{});
    }
}

#endif
