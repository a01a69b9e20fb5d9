#ifndef SLIPSTREAM_STAGES_SPIN_H
#define SLIPSTREAM_STAGES_SPIN_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double seconds;
    int64_t blocks;
} spin_options;

sl_status sl_spin_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
