/* What `fft` does around the transform itself. */
#ifndef SL_FFT_H
#define SL_FFT_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Is the last axis still the bins that an `fft` upstream made? */
static inline bool sl_edge_is_spectrum(const sl_edge *edge)
{
    const int64_t length = edge->spectrum.length;
    const int64_t bins = edge->spectrum.one_sided ? length / 2 + 1 : length;
    return length > 0 && edge->shape.rank > 0 && edge->shape.size[edge->shape.rank - 1] == bins;
}

/* A copy of rows, which changes what the libraries cannot. */
typedef struct {
    const void *in;
    void *out;
    sl_type from, to; /* f32, f64 or cf32; f32 or cf32 */
    int64_t rows, width;
    int64_t turn; /* out[k] = in[(k + turn) % width] */
    float scale;
    int64_t real_length; /* of the real inverse that needs DC and Nyquist made real; otherwise 0 */
} fft_copy;

SL_ELEMENT sl_cf32 fft_load(const fft_copy *copy, int64_t i)
{
    sl_cf32 x = {0, 0};
    if (copy->from == SL_CF32)
        x = ((const sl_cf32 *)copy->in)[i];
    else if (copy->from == SL_F32)
        x.re = ((const float *)copy->in)[i];
    else
        x.re = (float)((const double *)copy->in)[i];
    return x;
}

SL_ELEMENT void fft_store(const fft_copy *copy, int64_t i, sl_cf32 x)
{
    const sl_cf32 y = {x.re * copy->scale, x.im * copy->scale};
    if (copy->to == SL_CF32)
        ((sl_cf32 *)copy->out)[i] = y;
    else
        ((float *)copy->out)[i] = y.re;
}

SL_ELEMENT bool fft_bin_is_real(const fft_copy *copy, int64_t k)
{
    return copy->real_length > 0 && (k == 0 || 2 * k == copy->real_length);
}

/* Also clears the output beyond the copy, up to `padded_rows`. */
sl_status sl_fft_copy_cuda(const sl_work *work, const fft_copy *copy, int64_t padded_rows,
                           sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
