#ifndef SL_WINDOW_H
#define SL_WINDOW_H

#include "core/reduce_rows.h"
#include "signal/window.jit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One batch: out[step][channel][k] comes from in[step * advance + k][channel]. */
typedef struct {
    sl_type type;
    int64_t steps, channels, size, advance;
    const void *in;
    void *out;
    const void *taper; /* [size], of the type's part; NULL to copy the samples as they are */
    const void *means; /* [steps][channels], to subtract first; or NULL */
} window_cut;

/* Are the frames just the input, end to end? */
static inline bool window_is_copy(const window_cut *cut)
{
    return !cut->taper && cut->channels == 1 && cut->advance == cut->size;
}

sl_status sl_window_cut_cuda(const sl_work *work, const window_cut *cut, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
