/* The memory mountain: the rate of reading, by the size of the working set and by stride. */
#include "measure/probes.h"
#include "measure/rig.h"

/* The least that a GPU fetches from its memory, however little is wanted. */
enum { SECTOR_BYTES = 32 };

static double walk_seconds(sl_rig *rig, const void *context)
{
    static const sl_op op = {"", 0, sl_probe_walk_cpu, SL_IF_CUDA(sl_probe_walk_cuda)};
    static const sl_node node = {.name = "measure"};
    const sl_walk *walk = context;
    const int64_t fetched = sl_min(walk->stride * (int64_t)sizeof *walk->words, SECTOR_BYTES);
    const sl_task task = {
        sl_rig_op(rig, &op), {.node = &node, .options = walk}, (size_t)(walk->loads * fetched)};
    SL_RIG_CALL(rig, record, rig->streams[0], rig->begin);
    SL_RIG_CALL(rig, launch, rig->streams[0], &task);
    return sl_rig_stop_clock(rig);
}

void sl_measure_mountain(sl_rig *rig, sl_measurement *result)
{
    /* Enough to take far longer than a launch. */
    const int64_t fewest_loads = rig->backend->target.has_own_memory ? 1 << 28 : 1 << 20;
    for (int size = 0; size < SL_MOUNTAIN_SIZES; size++) {
        for (int stride = 0; stride < SL_MOUNTAIN_STRIDES; stride++) {
            const int64_t count =
                (int64_t)(sl_mountain_bytes(size) / sl_mountain_stride_bytes(stride));
            const sl_walk walk = {(const uint64_t *)rig->device, count, INT64_C(1) << stride,
                                  sl_max(count, fewest_loads >> stride), rig->sum};
            result->mountain[size][stride] = (double)walk.loads * sizeof *walk.words / 1e9 /
                                             sl_rig_median(rig, 3, walk_seconds, &walk);
        }
    }
    result->model.memory_gbps = result->mountain[SL_MOUNTAIN_SIZES - 1][0];
}
