/* The strength of the edge at each pixel, by Sobel's operator. The border repeats. */
static float pixel(const SL_TYPE *picture, int y, int x)
{
    y = y < 0 ? 0 : y >= SL_HEIGHT ? SL_HEIGHT - 1 : y;
    x = x < 0 ? 0 : x >= SL_WIDTH ? SL_WIDTH - 1 : x;
    return picture[y * SL_WIDTH + x];
}

float kernel(const SL_TYPE *picture, size_t i)
{
    const int y = i / SL_WIDTH, x = i % SL_WIDTH;
    float across = 0, down = 0;
    for (int k = -1; k <= 1; k++) {
        const float weight = k == 0 ? 2 : 1;
        across += weight * (pixel(picture, y + k, x + 1) - pixel(picture, y + k, x - 1));
        down += weight * (pixel(picture, y + 1, x + k) - pixel(picture, y - 1, x + k));
    }
    return sqrtf(across * across + down * down);
}
