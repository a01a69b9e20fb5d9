/* For the random graphs: each element less the one REACH further round its frame. */
int16_t kernel(const SL_TYPE *x, size_t i)
{
    return (int16_t)(((int64_t)x[i] - (int64_t)x[(i + REACH) % SL_SIZE]) % 9);
}
