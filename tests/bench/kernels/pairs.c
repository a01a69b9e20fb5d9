/* The inner loop of ceilings_pairs.cu. */
void kernel(const uint32_t *x, size_t i, sl_list *out)
{
    const uint32_t mine = x[i];
#pragma unroll 8
    for (int j = 0; j < SL_SIZE; j++) {
        if (x[j] - mine - 1 < 1U << 24)
            sl_emit(out, j, i);
    }
}
