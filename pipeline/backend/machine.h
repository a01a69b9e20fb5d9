/*
 * The clock and the engines of `sim`: when each queued item and each host job starts and ends.
 * Everything happens on the calling thread, so a run repeats exactly.
 */
#ifndef SL_BACKEND_MACHINE_H
#define SL_BACKEND_MACHINE_H

#include "backend/model.h"
#include "backend/queues.h"

typedef struct sl_activity sl_activity;
typedef struct sl_lane sl_lane;

typedef struct {
    sl_queues queues;
    sl_model model;
    double now;    /* the machine has been simulated up to here */
    double caller; /* the clock of the thread that is calling; it runs ahead of `now` */
    bool news;     /* an event or a job has finished since this was cleared */

    sl_activity *running;
    int running_count, running_room;
    sl_lane *lanes;
    int lane_count;
} sl_machine;

void sl_machine_destroy(sl_machine *m);
void sl_machine_submit(sl_machine *m, sl_pool *pool, sl_job *job);

/* Moves on to the next thing that happens, but not past `until`. False if nothing did. */
bool sl_machine_step(sl_machine *m, double until);

static inline bool sl_copy_crosses_bus(const sl_copy *copy)
{
    return (copy->to_memory == SL_ON_DEVICE) != (copy->from_memory == SL_ON_DEVICE);
}

static inline bool sl_copy_is_pageable(const sl_copy *copy)
{
    return copy->to_memory == SL_PAGEABLE || copy->from_memory == SL_PAGEABLE;
}

#endif
