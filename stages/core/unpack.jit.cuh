#ifndef SL_STAGES_UNPACK_JIT_CUH
#define SL_STAGES_UNPACK_JIT_CUH

// Calls `visit` for the elements in 16 bytes. Narrow ones are cut out of whole words, which keeps
// the compiler from giving each a register of its own as soon as it is loaded.
template <typename T, typename F> static __device__ __forceinline__ void sl_unpack(uint4 v, F visit)
{
    if constexpr (sizeof(T) < 4) {
        const unsigned words[] = {v.x, v.y, v.z, v.w};
#pragma unroll
        for (int at = 0; at < 16; at += sizeof(T))
            visit(T(words[at / 4] >> (at % 4 * 8)));
    } else {
        T elements[16 / sizeof(T)];
        memcpy(elements, &v, sizeof v);
#pragma unroll
        for (const T element : elements)
            visit(element);
    }
}

#endif
