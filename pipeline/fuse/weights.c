/*
 * The weights of a run's cut. A core's thread needs every `team`th, and a load for each would be
 * half of all its loads. So on a GPU the table is regrouped, to put four of them side by side.
 */
#include "fuse/run.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE_BY_SIDE = 4 };

static const sl_node *weighted_cut(const sl_chain *run)
{
    return run->cut && sl_member_node(run->cut)->table ? sl_member_node(run->cut) : NULL;
}

const char *sl_weights_type(const sl_chain *run)
{
    const sl_node *cut = weighted_cut(run);
    return cut ? sl_code_type(sl_type_part(cut->in[0]->type)) : NULL;
}

static bool can_regroup(const sl_chain *run)
{
    const sl_node *cut = weighted_cut(run);
    return run->core && sl_type_part(cut->in[0]->type) == SL_F32 &&
           cut->table_bytes % (sizeof(float) * SIDE_BY_SIDE * run->rows.team) == 0;
}

static void regroup(const float *from, size_t count, size_t team, float *to)
{
    for (size_t k = 0; k < count; k++) {
        const size_t lane = k % team, nth = k / team;
        to[(nth / SIDE_BY_SIDE * team + lane) * SIDE_BY_SIDE + nth % SIDE_BY_SIDE] = from[k];
    }
}

sl_status sl_weights_make_table(const sl_chain *run, bool on_gpu, sl_node *fused, sl_error *err)
{
    const sl_node *cut = weighted_cut(run);
    if (!cut)
        return SL_OK;
    if (!(fused->table = malloc(cut->table_bytes)))
        return sl_out_of_memory(err);
    fused->table_bytes = cut->table_bytes;
    if (on_gpu && can_regroup(run))
        regroup(cut->table, cut->table_bytes / sizeof(float), (size_t)run->rows.team, fused->table);
    else
        memcpy(fused->table, cut->table, cut->table_bytes);
    return SL_OK;
}

void sl_weights_write_load(const sl_chain *run, sl_code *code)
{
    if (can_regroup(run))
        sl_code_add(code,
                    "#ifdef __CUDACC__\n"
                    "        sl_regrouped_weight<%d>(sl_a->weights, sl_sample.i),\n"
                    "#else\n",
                    run->rows.team);
    sl_code_add(code, "        ((const %s *)sl_a->weights)[sl_sample.i],\n%s", sl_weights_type(run),
                can_regroup(run) ? "#endif\n" : "");
}
