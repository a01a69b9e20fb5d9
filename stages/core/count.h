/* What the CPU and the GPU share of `count`. */
#ifndef SL_STAGES_COUNT_H
#define SL_STAGES_COUNT_H

#include "slipstream/stage.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The frame that a record of a numbered list belongs to. Records are not aligned. */
SL_ELEMENT int64_t count_frame_of(const void *records, int64_t record_bytes, int64_t record)
{
    int64_t frame;
    memcpy(&frame, (const char *)records + record * record_bytes, sizeof frame);
    return frame;
}

sl_status sl_count_offsets_cuda(const sl_work *work, sl_error *err);
sl_status sl_count_numbered_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
