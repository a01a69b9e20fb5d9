/* The Chrome trace format, which Perfetto opens: a process for each run, a thread for each lane. */
#include "report/timeline/formats.h"

#include "report/columns.h"
#include "report/json.h"
#include "report/timeline/words.h"

#include <math.h>

typedef struct {
    FILE *out;
    const char *separator;
    bool failed;
} event_list;

/* One at a time, since a tree of them all would take hundreds of megabytes. */
static void write_event(event_list *list, json_t *event)
{
    list->failed |= !event;
    fputs(list->separator, list->out);
    json_dumpf(event, list->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    list->separator = ",\n";
}

static void write_metadata(event_list *list, int pid, int tid, const char *name, const char *key,
                           json_t *value)
{
    write_event(list, json_pack("{ss si si ss s{so}}", "ph", "M", "pid", pid, "tid", tid, "name",
                                name, "args", key, value));
}

static double microseconds(double seconds)
{
    return rint(seconds * 1e9) / 1e3;
}

static json_t *arguments_of(const sl_timeline *t, const sl_bar *bar)
{
    const sl_op_span *span = &bar->span;
    const sl_plan *plan = t->plan;
    json_t *args = json_object();
    sl_json_set_integer(args, "batch", span->batch);
    sl_json_set_text(args, "node",
                     plan->graph->vertices[plan->ops[span->op].owner.node]->node.name);
    sl_json_set_text(args, "op", sl_plan_op_name(plan, span->op).text);
    sl_json_set_integer(args, "bytes", (int64_t)span->bytes);
    json_object_set_new(args, "issued", json_real(microseconds(span->issued)));
    json_object_set_new(args, "replayed", json_boolean(span->replayed));
    sl_json_set_text(args, "waited_for", sl_waited_names[bar->waited]);
    if (bar->cause != SL_NONE) {
        const sl_op_span *cause = &t->bars[bar->cause].span;
        sl_json_set_text(args, "after_op", sl_plan_op_name(plan, cause->op).text);
        sl_json_set_integer(args, "after_batch", cause->batch);
    }
    return args;
}

/* An instant, across all the lanes of its run. */
static json_t *miss_event(const sl_op_span *span, int pid)
{
    return json_pack("{ss ss si si ss ss sf s{sI sf}}", "ph", "i", "s", "p", "pid", pid, "tid", 0,
                     "name", "missed deadline", "cat", "deadline", "ts", microseconds(span->due),
                     "args", "batch", (json_int_t)span->batch, "late_by",
                     microseconds(span->overdue));
}

static void write_events(event_list *list, const sl_timeline *t, int pid)
{
    const sl_description name = sl_text("%s on %s", t->name, sl_timeline_device(t).text);
    write_metadata(list, pid, 0, "process_name", "name", sl_json_text(name.text));
    for (int l = 0; l < t->lane_count; l++) {
        write_metadata(list, pid, l + 1, "thread_name", "name",
                       sl_json_text(t->lanes[l].name.text));
        write_metadata(list, pid, l + 1, "thread_sort_index", "sort_index", json_integer(l));
    }
    for (const sl_bar *bar = t->bars; bar < t->bars + t->bar_count; bar++) {
        if (sl_bar_marks_miss(bar))
            write_event(list, miss_event(&bar->span, pid));
        if (bar->span.empty)
            continue;
        const double begin = microseconds(bar->span.begin);
        const double length = (rint(bar->span.end * 1e9) - rint(bar->span.begin * 1e9)) / 1e3;
        write_event(list, json_pack("{ss si si so ss sf sf so}", "ph", "X", "pid", pid, "tid",
                                    bar->lane + 1, "name",
                                    sl_json_text(sl_timeline_label(t, bar->span.op).text), "cat",
                                    sl_uses_names[sl_bar_uses(t, bar)], "ts", begin, "dur", length,
                                    "args", arguments_of(t, bar)));
    }
}

sl_status sl_trace_write_chrome(FILE *out, const sl_trace *trace, sl_error *err)
{
    json_t *other = json_object(), *runs = json_array();
    sl_json_set_text(other, "config", trace->title);
    sl_json_set_device(other, trace->timelines->backend);
    json_object_set_new(other, "modelled", json_boolean(trace->timelines->backend->modelled));
    json_object_set_new(other, "runs", runs);

    event_list list = {out, "\n", false};
    fputs("{\"traceEvents\": [", out);
    for (int n = 0; n < trace->count; n++) {
        write_events(&list, &trace->timelines[n], n + 1);
        json_array_append_new(runs, sl_timeline_figures(&trace->timelines[n]));
    }
    fputs("\n], \"displayTimeUnit\": \"ns\", \"otherData\": ", out);
    SL_TRY(sl_json_write(out, other, err));
    fputs("}\n", out);
    return list.failed ? sl_out_of_memory(err) : SL_OK;
}
