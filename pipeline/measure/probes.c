#include "measure/probes.h"

/* Eight sums, so that the loads do not queue behind the additions. */
void sl_probe_walk_cpu(const sl_work *work)
{
    enum { LANES = 8 };
    const sl_walk walk = *(const sl_walk *)work->options;
    const volatile uint64_t *words = walk.words;
    uint64_t sums[LANES] = {0};
    for (int64_t done = 0; done < walk.loads; done += walk.count) {
        for (int64_t i = 0; i < walk.count; i += LANES) {
            for (int lane = 0; lane < LANES; lane++)
                sums[lane] += words[(i + lane) * walk.stride];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        *walk.sum += sums[lane];
}
