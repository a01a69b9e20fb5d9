/* The rate of the bus, by the size of a copy and by its direction. */
#include "measure/rig.h"

#include <math.h>

enum { MOST_COPIES = 64 };

typedef struct {
    sl_bus_way way;
    size_t bytes;
} copying;

/* On the host's clock, so the cost of asking for small copies counts. */
static double copy_seconds(sl_rig *rig, const void *context)
{
    const copying *c = context;
    const int copies = (int)sl_min((int64_t)(SL_RIG_HOST_BYTES / c->bytes), MOST_COPIES);
    const bool both = c->way == SL_BUS_BOTH;
    const double start = sl_rig_now(rig);
    for (int turn = 0; turn < copies; turn++) {
        sl_rig_copy(rig, 0, both ? SL_BUS_UP : c->way, c->bytes, turn);
        if (both)
            sl_rig_copy(rig, 1, SL_BUS_DOWN, c->bytes, turn + copies / 2);
    }
    if (both)
        sl_rig_await(rig, 1);
    sl_rig_await(rig, 0);
    return (sl_rig_now(rig) - start) / copies;
}

/* The rate while bytes move, from that of the largest copies. */
static double peak_gbps(const sl_measurement *result, sl_bus_way way)
{
    const double gb = (double)sl_bus_bytes(SL_BUS_SIZES - 1) / 1e9;
    const double seconds = gb / result->bus[SL_BUS_SIZES - 1][way];
    return gb / fmax(seconds - result->model.copy_us * 1e-6, seconds / 2);
}

void sl_measure_bus(sl_rig *rig, sl_measurement *result)
{
    for (int size = 0; size < SL_BUS_SIZES; size++) {
        for (int way = 0; way < SL_BUS_WAYS; way++) {
            const copying c = {(sl_bus_way)way, sl_bus_bytes(size)};
            const int trials = way < SL_BUS_PAGEABLE_UP ? 9 : 3;
            result->bus[size][way] =
                (double)c.bytes / 1e9 / sl_rig_median(rig, trials, copy_seconds, &c);
        }
    }
    sl_model *model = &result->model;
    model->upload_gbps = peak_gbps(result, SL_BUS_UP);
    model->download_gbps = peak_gbps(result, SL_BUS_DOWN);
    model->duplex_gbps = peak_gbps(result, SL_BUS_BOTH);
    model->pageable_upload_gbps = peak_gbps(result, SL_BUS_PAGEABLE_UP);
    model->pageable_download_gbps = peak_gbps(result, SL_BUS_PAGEABLE_DOWN);
}
