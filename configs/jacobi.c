/* One turn of Jacobi's method for Laplace's equation. A cell whose value is given keeps it. Any
 * other becomes the mean of its four neighbours; past an edge, the cell itself stands in. */
float kernel(const float *u, const float *given, size_t i)
{
    const size_t x = i % SL_WIDTH, y = i / SL_WIDTH;
    if (!isnan(given[i]))
        return given[i];
    const float left = u[x > 0 ? i - 1 : i], right = u[x + 1 < SL_WIDTH ? i + 1 : i];
    const float up = u[y > 0 ? i - SL_WIDTH : i], down = u[y + 1 < SL_HEIGHT ? i + SL_WIDTH : i];
    return (left + right + up + down) / 4;
}
