/* With eight columns of f64, the largest record that there is. */
void kernel(const double *x, size_t i, sl_list *out)
{
    sl_emit(out, x[i], 1, 2, 3, 4, 5, 6, 7);
}
