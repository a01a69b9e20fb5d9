#include "report/plan_words.h"

#include "base/description.h"
#include "report/units.h"

sl_description sl_words_edge(const sl_edge *edge)
{
    sl_description text = sl_edge_describe(edge);
    if (edge->rate > 0)
        sl_text_append(&text, " at %s", sl_figure_scaled(edge->rate, "Hz").text);
    return text;
}

sl_description sl_words_inputs(const sl_graph *graph, const sl_vertex *vertex)
{
    sl_description names = {0};
    for (int i = 0; i < vertex->node.inputs; i++)
        sl_text_append(&names, "%s%s", i ? ", " : "",
                       sl_graph_edge_name(graph, vertex->from[i]).text);
    return names;
}

sl_description sl_words_runner(const sl_plan *plan, int op)
{
    const sl_plan_op *o = &plan->ops[op];
    const int stream = plan->schedule.seats[op].stream;
    if (stream != SL_NONE && plan->schedule.streams[stream].per_slot)
        return sl_text("the slot's stream");
    if (stream != SL_NONE)
        return sl_text("stream '%s'", plan->schedule.streams[stream].name);
    if (o->action == SL_DO_WRITE)
        return sl_text("its writer thread");
    if (o->action != SL_DO_READ)
        return sl_text("a worker thread");
    const sl_source *source = &plan->graph->vertices[o->owner.node]->node.source;
    if (source->preload != SL_PRELOAD_NO)
        return sl_text("the host; preloaded");
    return sl_text("%s", o->in_order ? "its reader thread" : "reader threads");
}

const char *sl_words_side(sl_side side)
{
    return side == SL_DEVICE ? "device" : "host";
}

bool sl_plan_ignores_streams(const sl_plan *plan)
{
    return sl_graph_names_streams(plan->graph) && plan->schedule.kind != SL_SCHEDULE_STAGES;
}

static bool writes(const sl_plan *plan, int op, int buffer)
{
    const sl_plan_op *o = &plan->ops[op];
    for (const sl_access *access = o->accesses; access < o->accesses + o->access_count; access++)
        if (access->buffer == buffer && access->writes)
            return true;
    return false;
}

static const char *purpose(const sl_plan *plan, const sl_wait *wait)
{
    if (!writes(plan, wait->on, wait->buffer))
        return "before it overwrites";
    return writes(plan, wait->op, wait->buffer) ? "before it updates" : "before it reads";
}

sl_sentence sl_words_wait(const sl_plan *plan, const sl_wait *wait)
{
    sl_description why = sl_text("only to keep to the schedule's pattern");
    if (wait->lag == 0 && wait->on == plan->ops[wait->op].sized_by)
        why = plan->ops[wait->on].op->flags & SL_OP_REPEATS
                  ? sl_text("which is issued again until no frame runs")
                  : sl_text("to learn the number of records, which sets its size");
    else if (wait->buffer != SL_NONE)
        why =
            sl_text("%s the %s", purpose(plan, wait), sl_plan_buffer_name(plan, wait->buffer).text);
    sl_sentence s;
    snprintf(s.text, sizeof s.text, "'%s' waits %s for '%s'%s, %s.",
             sl_plan_op_name(plan, wait->op).text, wait->by_host ? "on the host" : "by an event",
             sl_plan_op_name(plan, wait->on).text, wait->lag ? " of the batch before" : "",
             why.text);
    return s;
}

static const char *harm(const sl_race *race)
{
    if (!race->later_writes)
        return "could read before that is written, and use stale or half-written values";
    if (!race->earlier_writes)
        return "could overwrite values that are still to be read";
    return "could go first, or both at once, and the wrong values would be left";
}

sl_sentence sl_words_drop(const sl_plan *plan, int wait, const sl_race *race)
{
    sl_sentence s;
    if (!race->found) {
        snprintf(
            s.text, sizeof s.text,
            "Without wait %d there is no race: the order of a stream, or the other waits, still "
            "keep the ops apart, and that wait only paces the schedule. Under --schedule stages, "
            "ops are on different streams and depend on their waits.",
            wait + 1);
        return s;
    }
    const sl_description later = sl_plan_op_name(plan, race->later);
    snprintf(s.text, sizeof s.text,
             "Without wait %d there is a race. '%s' of batch k %s the %s, and '%s' of batch %s %s "
             "the same buffer, but nothing orders the two. '%s' %s.",
             wait + 1, sl_plan_op_name(plan, race->earlier).text,
             race->earlier_writes ? "writes" : "reads",
             sl_plan_buffer_name(plan, race->buffer).text, later.text,
             race->lag ? sl_text("k+%d", race->lag).text : "k",
             race->later_writes ? "writes" : "reads", later.text, harm(race));
    return s;
}
