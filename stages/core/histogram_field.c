#include "core/histogram_field.h"

#include "io/records.h"

#include <stdio.h>
#include <strings.h>

static void part_cpu(const sl_work *work)
{
    const histogram_bins bins = ((const histogram_options *)work->options)->layout;
    const histogram_batch batch = sl_histogram_batch(work);
    const histogram_records r = sl_histogram_records(work);
    for (int64_t group = 0; group < batch.groups; group++)
        histogram_clear_row(histogram_row_of(&batch, group));

    for (int64_t record = 0; record < r.list.records && work->steps > 0;) {
        const int64_t frame = histogram_frame_of(&r, record, 0, work->steps - 1);
        const histogram_row row = histogram_row_of(&batch, histogram_group_of(&batch, frame));
        const int64_t end = r.list.offsets ? r.list.offsets[frame + 1] : record + 1;
        for (; record < end; record++)
            ++*histogram_at(row, histogram_record_cell(&r, &bins, r.column.type, record, frame));
    }
}

/* By whether a group spans frames, and then by whether the numbers of frames matter. */
static const sl_op field_ops[2][2][3] = {
    {{{"", 0, part_cpu, SL_IF_CUDA(sl_histogram_field_cuda)}},
     {{"", SL_OP_POSITION, part_cpu, SL_IF_CUDA(sl_histogram_field_cuda)}}},
    {{{"part", 0, part_cpu, SL_IF_CUDA(sl_histogram_field_cuda)},
      {"merge", SL_OP_STATE, sl_histogram_merge_cpu, SL_IF_CUDA(sl_histogram_merge_cuda)}},
     {{"part", SL_OP_POSITION, part_cpu, SL_IF_CUDA(sl_histogram_field_cuda)},
      {"merge", SL_OP_STATE, sl_histogram_merge_cpu, SL_IF_CUDA(sl_histogram_merge_cuda)}}},
};

static bool find_column(const sl_edge *list, const char *name, histogram_column *found)
{
    const sl_columns columns = sl_list_columns(list);
    *found = (histogram_column){.offset = list->numbered ? sizeof(int64_t) : 0,
                                .record_bytes = (int64_t)sl_edge_bytes(list)};
    for (int c = 0; c < columns.count; c++) {
        found->type = columns.column[c].type;
        if (strcasecmp(name, columns.column[c].name) == 0)
            return true;
        found->offset += (int64_t)sl_type_bytes(found->type);
    }
    found->type = SL_I64;
    found->offset = 0;
    found->is_frame = !list->numbered;
    return strcasecmp(name, "frame") == 0;
}

static sl_status refuse_field(const sl_node *node, const char *field, sl_error *err)
{
    const sl_columns columns = sl_list_columns(node->in[0]);
    char names[sizeof columns] = "frame";
    for (int c = 0; c < columns.count; c++)
        snprintf(strchr(names, '\0'), sizeof names - strlen(names), ", %s", columns.column[c].name);
    if (!field)
        return sl_refuse(err, node, "needs 'field = NAME' to count a list; its columns are %s",
                         names);
    return sl_refuse_option(err, node, "field", "the list has no column '%.64s'; it has %s", field,
                            names);
}

sl_status sl_histogram_field_shape(sl_node *node, sl_error *err)
{
    histogram_options *o = node->options;
    const sl_edge *in = node->in[0];
    if (in->fields == 0)
        return sl_refuse_option(err, node, "field",
                                "'field' names a column of a list, but the input is %s; remove it, "
                                "or put 'compact' before this node",
                                sl_edge_describe(in).text);
    if (!o->field || !find_column(in, o->field, &o->column))
        return refuse_field(node, o->field, err);
    if (in->late && o->over != SL_ALL)
        return sl_refuse_option(
            err, node, "over",
            "needs over = all for this list, since a record comes out after its frame has passed");
    node->ops = field_ops[o->over != 1][in->numbered || o->column.is_frame];
    return SL_OK;
}
