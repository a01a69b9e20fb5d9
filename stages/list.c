/* A new stage is its own files and one line here. */
#include "list.h"

/* clang-format off */
#define EACH_STAGE(X)           \
    /* Files and pipes */       \
    X(sl_stage_read)            \
    X(sl_stage_write)           \
    /* Tests and lessons */     \
    X(sl_stage_generate)        \
    X(sl_stage_discard)         \
    X(sl_stage_spin)            \
    /* Types and reductions */  \
    X(sl_stage_convert)         \
    X(sl_stage_mean)            \
    X(sl_stage_sum)             \
    X(sl_stage_min)             \
    X(sl_stage_max)             \
    /* Shaping */               \
    X(sl_stage_crop)            \
    X(sl_stage_pick)            \
    X(sl_stage_transpose)       \
    X(sl_stage_swap_iq)         \
    /* Counting and lists */    \
    X(sl_stage_histogram)       \
    X(sl_stage_scan)            \
    X(sl_stage_compact)         \
    X(sl_stage_count)           \
    X(sl_stage_gather)          \
    X(sl_stage_lookup)          \
    /* Signals */               \
    X(sl_stage_window)          \
    X(sl_stage_fft)             \
    X(sl_stage_power)           \
    X(sl_stage_db)              \
    /* Radio */                 \
    X(sl_stage_shift)           \
    X(sl_stage_fir)             \
    X(sl_stage_resample)        \
    X(sl_stage_fm)              \
    X(sl_stage_channelize)      \
    X(sl_stage_cfar)            \
    X(sl_stage_bursts)          \
    /* Pictures */              \
    X(sl_stage_colormap)        \
    X(sl_stage_diff)            \
    X(sl_stage_convolve)        \
    X(sl_stage_gray)            \
    X(sl_stage_equalize)        \
    X(sl_stage_clahe)           \
    X(sl_stage_resize)          \
    /* Compression */           \
    X(sl_stage_gzip)            \
    /* Iteration */             \
    X(sl_stage_loop)            \
    /* The user's own code */   \
    X(sl_stage_map)             \
    X(sl_stage_kernel)          \
    /* The end */
/* clang-format on */

#define DECLARE(stage) extern const sl_stage stage;
#define ADDRESS(stage) &(stage),

EACH_STAGE(DECLARE)

const sl_stage *const sl_builtin_stages[] = {EACH_STAGE(ADDRESS) NULL};
