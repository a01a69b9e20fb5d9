/* `convolve` on the CPU, a row at a time. The scratch holds one row, with its borders. */
#include "image/convolve.h"

#include <string.h>

enum { AT_ONCE = 4 }; /* taps for each trip through the sums */

/* Rows that are still to be added, with their weights. */
typedef struct {
    const convolve_plan *plan;
    char *sums;
    const char *rows[AT_ONCE];
    double weights[AT_ONCE];
    int count;
} adder;

#define DEFINE_ADD(T)                                                                              \
    SL_ELEMENT void add_##T(const adder *a, int64_t values)                                        \
    {                                                                                              \
        typedef T real;                                                                            \
        real *restrict sums = (real *)a->sums;                                                     \
        const T *x[AT_ONCE];                                                                       \
        T w[AT_ONCE];                                                                              \
        for (int k = 0; k < a->count; k++) {                                                       \
            x[k] = (const T *)a->rows[k];                                                          \
            w[k] = (T)a->weights[k];                                                               \
        }                                                                                          \
        for (int64_t i = 0; a->count == AT_ONCE && i < values; i++)                                \
            sums[i] = sums[i] + w[0] * x[0][i] + w[1] * x[1][i] + w[2] * x[2][i] + w[3] * x[3][i]; \
        for (int k = 0; a->count < AT_ONCE && k < a->count; k++)                                   \
            for (int64_t i = 0; i < values; i++)                                                   \
                sums[i] += w[k] * x[k][i];                                                         \
    }
DEFINE_ADD(float)
DEFINE_ADD(double)

SL_VECTORISED static void flush(adder *a)
{
    const int64_t values = a->plan->x.length * a->plan->colors;
    if (a->plan->type == SL_F32)
        add_float(a, values);
    else
        add_double(a, values);
    a->count = 0;
}

static void add(adder *a, const char *row, const void *taps, int64_t tap)
{
    a->rows[a->count] = row;
    a->weights[a->count] =
        a->plan->type == SL_F32 ? ((const float *)taps)[tap] : ((const double *)taps)[tap];
    if (a->weights[a->count] != 0 && ++a->count == AT_ONCE)
        flush(a);
}

static int64_t pixel_bytes(const convolve_plan *plan)
{
    return plan->colors * (int64_t)sl_type_bytes(plan->type);
}

size_t sl_convolve_cpu_bytes(const convolve_plan *plan)
{
    return (size_t)((plan->x.length + plan->x.taps) * pixel_bytes(plan));
}

static void fill_border(const convolve_plan *plan, char *line, int64_t first, int64_t end)
{
    const int64_t pixel = pixel_bytes(plan);
    for (int64_t x = first; x < end; x++) {
        const int64_t from = convolve_pixel(x, plan->x.length, plan->border);
        if (from < 0)
            memset(line + x * pixel, 0, (size_t)pixel);
        else
            memcpy(line + x * pixel, line + from * pixel, (size_t)pixel);
    }
}

/* Adds `line`, which has room for its borders, to `out`, under the taps from `first_tap` on. */
static void add_along(const sl_work *work, char *line, int64_t first_tap, char *out)
{
    const convolve_plan *plan = &((const convolve_options *)work->options)->plan;
    const convolve_axis *x = &plan->x;
    const int64_t pixel = pixel_bytes(plan);
    fill_border(plan, line, -x->before, 0);
    fill_border(plan, line, x->length, x->length + x->taps - 1 - x->before);
    adder a = {plan, .sums = out};
    for (int t = 0; t < x->taps; t++)
        add(&a, line + (t - x->before) * pixel, work->table, first_tap + t);
    flush(&a);
}

static void make_row(const sl_work *work, const char *picture, int64_t y, char *out)
{
    const convolve_plan *plan = &((const convolve_options *)work->options)->plan;
    const size_t row_bytes = (size_t)(plan->x.length * pixel_bytes(plan));
    char *line = (char *)work->scratch + plan->x.before * pixel_bytes(plan);
    adder down = {plan, .sums = line};
    memset(out, 0, row_bytes);
    if (plan->separable)
        memset(line, 0, row_bytes);
    for (int64_t t = 0; t < plan->y.taps; t++) {
        const int64_t from = convolve_pixel(y + t - plan->y.before, plan->y.length, plan->border);
        if (from >= 0 && plan->separable)
            add(&down, picture + (size_t)from * row_bytes, work->table, t);
        else if (from >= 0)
            add_along(work, memcpy(line, picture + (size_t)from * row_bytes, row_bytes),
                      t * plan->x.taps, out);
    }
    if (plan->separable) {
        flush(&down);
        add_along(work, line, plan->y.taps, out);
    }
}

void sl_convolve_cpu(const sl_work *work)
{
    const convolve_plan *plan = &((const convolve_options *)work->options)->plan;
    const int64_t row_bytes = plan->x.length * pixel_bytes(plan), height = plan->y.length;
    for (int64_t row = 0; row < work->steps * plan->planes * height; row++)
        make_row(work, (const char *)work->in[0].data + (row - row % height) * row_bytes,
                 row % height, (char *)work->out[0].data + row * row_bytes);
}
