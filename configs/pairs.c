/* The later values of a frame that lie within NEAR of value i. */
void kernel(const SL_TYPE *x, size_t i, sl_list *out)
{
    for (size_t j = i + 1; j < SL_SIZE; j++) {
        const int64_t distance = (int64_t)x[j] - x[i];
        if (distance >= -NEAR && distance <= NEAR)
            sl_emit(out, i, j, distance);
    }
}
