/* `stages`: one stream a node and one a copy direction. `stream = NAME` gives nodes one to share.
 */
#include "plan/steps.h"

#include <stdio.h>
#include <strings.h>

/* A carry runs just before the first node that looks back on it. */
static int first_reader(const sl_plan *plan, const sl_plan_op *carry)
{
    for (int n = carry->owner.node + 1; n < plan->graph->count; n++) {
        const sl_vertex *v = plan->graph->vertices[n];
        for (int i = 0; i < v->node.inputs && sl_node_computes(&v->node); i++) {
            if (v->from[i].node == carry->owner.node && v->from[i].port == carry->owner.port &&
                plan->nodes[n].history[i] > 0)
                return n;
        }
    }
    return carry->owner.node;
}

static const char *stream_name(const sl_plan *plan, const sl_plan_op *op)
{
    if (op->action == SL_DO_UPLOAD)
        return "upload";
    if (op->action == SL_DO_DOWNLOAD)
        return "download";
    const int n = op->action == SL_DO_CARRY ? first_reader(plan, op) : op->owner.node;
    const sl_vertex *v = plan->graph->vertices[n];
    return v->stream ? v->stream : v->node.name;
}

void sl_schedule_stages(sl_plan *plan)
{
    sl_schedule *s = &plan->schedule;
    for (int i = 0; i < plan->op_count; i++) {
        if (plan->ops[i].on_host)
            continue;
        sl_stream_plan *fresh = &s->streams[s->stream_count];
        snprintf(fresh->name, sizeof fresh->name, "%s", stream_name(plan, &plan->ops[i]));
        int stream = 0;
        while (strcasecmp(s->streams[stream].name, fresh->name) != 0)
            stream++;
        s->seats[i].stream = stream;
        s->stream_count += stream == s->stream_count;
    }
}
