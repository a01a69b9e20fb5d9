/* How the host's threads sleep and wake, and how they share the device's driver. */
#include "measure/rig.h"

#include "base/clock.h"

#include <math.h>

enum { LAUNCHES = 128, ERRANDS = 8, ROUNDS = 3, PAGEABLE_BYTES = 8 << 20 };

#define LONG_WAIT_US 2000.0

/* How long the scheduler naps once it has waited for the device this long. */
static double nap_trial(sl_rig *rig, const void *waited_seconds)
{
    sl_backend *b = rig->backend;
    sl_rig_hold(rig, NULL);
    b->calls->idle(b, *(const double *)waited_seconds, true); /* takes any ring that is left */
    const double start = sl_rig_now(rig);
    b->calls->idle(b, *(const double *)waited_seconds, true);
    const double seconds = sl_rig_now(rig) - start;
    sl_rig_await(rig, 0);
    return seconds;
}

static double nap_us(sl_rig *rig, int trials, double waited_us)
{
    return 1e6 * sl_rig_median(rig, trials, nap_trial, &(double){waited_us * 1e-6});
}

/* The wait at which naps begin. A poll returns within a microsecond or two, and no nap does. */
static double find_spin_us(sl_rig *rig)
{
    const double longest_poll_us = 3;
    double polls_us = 0, naps_us = LONG_WAIT_US;
    while (naps_us - polls_us > 2) {
        const double between_us = (polls_us + naps_us) / 2;
        if (nap_us(rig, 3, between_us) < longest_poll_us)
            polls_us = between_us;
        else
            naps_us = between_us;
    }
    return naps_us;
}

static void measure_naps(sl_rig *rig, sl_model *m)
{
    if (!rig->backend->modelled) /* `sim` skips over its polls, so they cannot be timed */
        m->spin_us = find_spin_us(rig);
    m->nap_us = nap_us(rig, 21, m->spin_us);
    m->nap_share = fmax(0, nap_us(rig, 21, m->spin_us + LONG_WAIT_US) - m->nap_us) / LONG_WAIT_US;
}

static void do_nothing(sl_job *job)
{
    (void)job;
}

typedef struct {
    sl_pool *pool; /* of one thread */
    double seconds;
} sleeper;

static void let_sleep(sl_rig *rig, const sleeper *s)
{
    const sl_node node = {.name = "measure", .cost = {.seconds = s->seconds, .blocks = 1}};
    sl_rig_hold(rig, &node);
    sl_rig_await(rig, 0);
}

static void take_time(sl_job *job)
{
    while (!((sl_rig_job *)job)->rig.backend->modelled && sl_now() < job->begin + job->seconds)
        continue;
}

/* Two threads wake: the pool's, and then the caller. A mean, as a run pays for the slow ones. */
static double wake_trial(sl_rig *rig, const void *context)
{
    const sleeper *s = context;
    const sl_job job = {take_time, .kind = SL_JOB_ISSUE, .seconds = s->seconds};
    double seconds = 0;
    for (int errand = 0; errand < ERRANDS; errand++) {
        let_sleep(rig, s);
        seconds += sl_rig_run_jobs(rig, s->pool, job, NULL) - job.seconds;
    }
    return seconds / (2 * ERRANDS);
}

static double submit_trial(sl_rig *rig, const void *context)
{
    const sleeper *s = context;
    sl_backend *b = rig->backend;
    atomic_int unfinished = 1;
    sl_job job = {do_nothing, &unfinished, .kind = SL_JOB_ISSUE};
    let_sleep(rig, s);
    const double start = sl_rig_now(rig);
    b->calls->submit(b, s->pool, &job);
    const double seconds = sl_rig_now(rig) - start;
    while (atomic_load(&unfinished) > 0)
        b->calls->idle(b, 0, false);
    return seconds;
}

typedef struct {
    sl_pool *pool; /* a thread for each stream */
    void (*run)(sl_job *job);
    double *seconds; /* that each thread launched for */
} crowd;

static void launch_many(sl_job *job)
{
    sl_rig_job *j = (sl_rig_job *)job;
    j->rig.backend->calls->enter(j->rig.backend, &j->err);
    const double start = sl_rig_now(&j->rig);
    for (int i = 0; i < LAUNCHES; i++)
        sl_rig_launch_small(&j->rig, j->number);
    ((const crowd *)j->context)->seconds[j->number] = sl_rig_now(&j->rig) - start;
}

static void copy_both_ways(sl_job *job)
{
    sl_rig_job *j = (sl_rig_job *)job;
    j->rig.backend->calls->enter(j->rig.backend, &j->err);
    for (int round = 0; round < ROUNDS; round++) {
        sl_rig_copy(&j->rig, j->number, SL_BUS_PAGEABLE_UP, PAGEABLE_BYTES, j->number);
        sl_rig_copy(&j->rig, j->number, SL_BUS_PAGEABLE_DOWN, PAGEABLE_BYTES,
                    SL_RIG_STREAMS + j->number);
    }
}

static double crowd_trial(sl_rig *rig, const void *context)
{
    const crowd *c = context;
    const double seconds = sl_rig_run_jobs(rig, c->pool, (sl_job){c->run, .kind = SL_JOB_ISSUE}, c);
    for (int s = 0; s < SL_RIG_STREAMS; s++)
        sl_rig_await(rig, s);
    return seconds;
}

/* Timed by the threads themselves, since waking them takes anything from 5 to 100 us. */
static double shared_call_trial(sl_rig *rig, const void *pool)
{
    double seconds[SL_RIG_STREAMS] = {0}, longest = 0;
    crowd_trial(rig, &(crowd){*(sl_pool *const *)pool, launch_many, seconds});
    for (int s = 0; s < SL_RIG_STREAMS; s++)
        longest = fmax(longest, seconds[s]);
    return longest / (SL_RIG_STREAMS * LAUNCHES);
}

void sl_measure_threads(sl_rig *rig, sl_model *m)
{
    sl_pool *one = NULL, *many = NULL;
    if (rig->err->status == SL_OK &&
        sl_pool_create(1, &rig->backend->bell, &one, rig->err) == SL_OK &&
        sl_pool_create(SL_RIG_STREAMS, &rig->backend->bell, &many, rig->err) == SL_OK) {
        measure_naps(rig, m);
        const sleeper light = {one, SL_SHORT_SLEEP_SECONDS}, deep = {one, SL_LONG_SLEEP_SECONDS};
        m->submit_us = 1e6 * sl_rig_median(rig, 31, submit_trial, &light);
        m->quick_wake_us = 1e6 * sl_rig_median(rig, 9, wake_trial, &light);
        m->wake_us = 1e6 * sl_rig_median(rig, 9, wake_trial, &deep);
        m->shared_call_us = 1e6 * sl_rig_median(rig, 9, shared_call_trial, &many);
        m->all_pageable_gbps =
            2e-9 * ROUNDS * SL_RIG_STREAMS * PAGEABLE_BYTES /
            sl_rig_median(rig, 3, crowd_trial, &(crowd){many, .run = copy_both_ways});
    }
    sl_pool_destroy(one);
    sl_pool_destroy(many);
}
