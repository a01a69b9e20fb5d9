/* The steps of planning, in the order that plan.c takes them. */
#ifndef SL_PLAN_STEPS_H
#define SL_PLAN_STEPS_H

#include "plan/plan.h"

/* sizing.c: sets batch and depth, and calls the next two until the buffers fit. */
sl_status sl_plan_size(sl_plan *plan, const sl_settings *settings, sl_error *err);

/* sharing.c */
bool sl_files_can_share(const sl_graph *graph);
int64_t sl_files_per_batch(const sl_graph *graph, int64_t batch);

/* flow.c: for the plan's batch, how many frames each node takes, makes and looks back on. */
int64_t sl_flow_period(const sl_graph *graph);
int64_t sl_flow_lead(const sl_graph *graph); /* the longest of any node, in source frames */
sl_status sl_flow_measure(sl_plan *plan, sl_error *err);

/* buffers.c: places the nodes and lists the buffers. `roomy` lists can hold their worst case. */
sl_status sl_buffers_list(sl_plan *plan, bool roomy, sl_error *err);

/* ops.c */
sl_status sl_ops_list(sl_plan *plan, sl_error *err);

/* schedules/: each gives every op on the device its stream, and may set the schedule's flags. */
void sl_schedule_serial(sl_plan *plan);
void sl_schedule_breadth(sl_plan *plan);
void sl_schedule_slots(sl_plan *plan);
void sl_schedule_threads(sl_plan *plan);
void sl_schedule_stages(sl_plan *plan);
void sl_schedule_graph(sl_plan *plan);

/* waits.c */
sl_status sl_waits_derive(sl_plan *plan, sl_error *err);

/* Do frames reach this node? A sink that keeps nothing is not given any. */
static inline bool sl_node_reads_inputs(const sl_node *node)
{
    return node->stage->role != SL_SINK || node->stage->write;
}

/* Is it told where whole files meet in a batch? */
static inline bool sl_node_takes_cuts(const sl_node *node)
{
    const sl_step *s = &node->step;
    return node->stage->takes_cuts && node->in[0]->fields == 0 &&
           (s->cuts_bytes || (s->group && s->look == 1 && s->advance == 1));
}

#endif
