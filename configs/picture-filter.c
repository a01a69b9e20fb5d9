/* A band-pass filter: a Gaussian blur of FINE pixels, less one of COARSE. The mean is kept. */

/* In cycles a pixel. */
static float frequency(int bin, int size)
{
    return (float)(2 * bin < size ? bin : bin - size) / size;
}

static float blur_gain(float sigma, float down, float across)
{
    return expf(-2 * (float)(M_PI * M_PI) * sigma * sigma * (down * down + across * across));
}

sl_cf32 kernel(const sl_cf32 *spectrum, size_t i)
{
    const float down = frequency(i / SL_WIDTH, SL_HEIGHT);
    const float across = frequency(i % SL_WIDTH, SL_WIDTH);
    const float gain = blur_gain(FINE, down, across) - blur_gain(COARSE, down, across);
    return sl_cscale(spectrum[i], i == 0 ? 1 : gain);
}
