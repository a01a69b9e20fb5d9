/*
 * A pipeline of slipstream.h. The run has a thread of its own, and the caller meets it at inlets
 * and outlets: the thread of such a node offers its slot's memory, and waits until the caller is
 * done with it. `mutex` guards all that changes once the pipeline has started.
 */
#ifndef SL_API_LIBRARY_STATE_H
#define SL_API_LIBRARY_STATE_H

#include "api/instance.h"
#include "api/library/hosts.h"
#include "backend/foreign.h"
#include "slipstream/slipstream.h"

/* What inlets and outlets have in common. */
typedef struct {
    sl_attachment attachment; /* first, so that a node's stage leads back here */
    sl_pipeline *pipeline;
    sl_edge edge;
    sl_fence fence; /* the caller's last work on the frames */
} sl_gate;

/* The keys of `read` that mean something for an array. */
typedef struct {
    const char *path, *format;
    sl_shape shape;
    double rate, center;
    int64_t repeat;
} sl_inlet_options;

/* A `read` node that is fed. */
typedef struct {
    sl_gate gate;
    sl_array array;
    int gpu;        /* that holds the whole array, or SL_NO_GPU */
    sl_read *offer; /* if pushed: the request that waits for frames, or NULL */
} sl_inlet;

/* A `write` node that is pulled. */
typedef struct {
    sl_gate gate;
    const sl_work *offer; /* the batch that waits for the caller, or NULL */
    int64_t ticket;       /* the lowest has waited longest */
} sl_outlet;

typedef struct sl_copiers sl_copiers;

typedef enum { SL_BUILDING, SL_STARTING, SL_RUNNING, SL_OVER } sl_life;

struct sl_pipeline {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    sl_life life;
    sl_pipeline_params params;
    sl_config *config; /* until the instance takes it */
    atomic_int stop;
    sl_client client;

    sl_inlet *inlets; /* in the order of `feed` */
    sl_outlet *outlets;
    int inlet_count, pushed_count, outlet_count;

    sl_host *host;
    bool has_run;
    sl_backend *backend; /* while it runs */
    int gpu;
    sl_error outcome; /* the first failure; once it is over, how it went */

    bool reserved, pushes_ended;
    bool pushing;          /* a `push` is under way, and whatever is reserved is its own */
    atomic_uint handovers; /* offers and commits, counted for threads that spin */
    sl_copiers *copiers;   /* or NULL */
    sl_outlet *held;
    int64_t tickets;
    bool dropping;  /* nobody will pull any more */
    bool abandoned; /* nor commit or release */

    sl_report report;
    char device[sizeof((sl_backend *)0)->name];
};

static inline sl_gate *sl_gate_of(const sl_node *node)
{
    return (sl_gate *)node->stage;
}

/* The inlets, then the outlets. */
static inline sl_gate *sl_gate_at(const sl_pipeline *p, int index)
{
    return index < p->inlet_count ? &p->inlets[index].gate
                                  : &p->outlets[index - p->inlet_count].gate;
}

static inline size_t sl_gate_bytes(const sl_gate *gate, int64_t frames)
{
    return (size_t)frames * sl_edge_bytes(&gate->edge);
}

static inline bool sl_pipeline_is_ending(const sl_pipeline *p)
{
    return p->stop || p->outcome.status != SL_OK || p->life == SL_OVER;
}

/* ---- calls.c: what every public function does ------------------------------------------------ */

typedef struct {
    const char *name;
    sl_pipeline *pipeline;
    locale_t locale; /* the caller's */
    sl_error err;
} sl_call;

/* Takes the mutex. Returns false, having refused the call, if there is no pipeline, or if it has
 * not reached `life`, or for SL_BUILDING, has passed it. `leave` must follow in any case. */
bool sl_call_enter(sl_call *call, const char *name, sl_pipeline *p, sl_life life);
sl_status sl_call_leave(sl_call *call, sl_error *err);
/* Refuses it, with the function's name before the text. */
sl_status sl_call_refuse(sl_call *call, const char *format, ...) SL_PRINTF(2);
sl_status sl_call_find_node(sl_call *call, const char *node, const sl_section **section);

/* Checks the `size` of a struct of the caller's. SL_THROUGH gives that of its first release. */
#define SL_THROUGH(type, member) (offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)))
sl_status sl_call_check_size(sl_call *call, const void *theirs, size_t first_bytes);
/* These follow that check. The first refuses members that this release does not know. */
sl_status sl_call_take(sl_call *call, void *ours, size_t bytes, const void *theirs);
void sl_call_give(void *theirs, const void *ours, size_t bytes);

/* Lets go of the mutex until something changes, or a stop might have come, or `seconds` pass. */
void sl_pipeline_nap(sl_pipeline *p, double seconds);

/* ---- The rest -------------------------------------------------------------------------------- */

/* gates.c */
sl_status sl_gate_init(sl_gate *gate, sl_pipeline *p, const sl_stage *stage, const char *node,
                       bool on_device, sl_error *err);
void sl_gate_destroy(sl_gate *gate);
const sl_gate *sl_gate_find(const sl_pipeline *p, const char *node); /* or NULL */
/* Removes the node's keys that only the stage it stands in for knows. */
void sl_gate_drop_keys(const sl_gate *gate, sl_config *config);

/* inlets.c */
sl_status sl_inlet_attach(sl_inlet *inlet, sl_config *config, sl_error *err);
void sl_inlets_borrow(const sl_graph *graph);

/* fit.c. Settles the inlet's edge from its array and the node's keys. Gives the frames in all. */
sl_status sl_inlet_fit(sl_inlet *inlet, const sl_node *node, int64_t *frames, sl_error *err);

/* push.c */
sl_status sl_inlet_await_push(const sl_node *node, sl_read *request, sl_error *err);
bool sl_pipeline_has_room(const sl_pipeline *p);

/* copiers.c. For `bytes` a time; leaves NULL if threads would not help, and `copy` takes that. */
sl_status sl_copiers_create(size_t bytes, sl_copiers **copiers, sl_error *err);
void sl_copiers_copy(sl_copiers *copiers, void *to, const void *from, size_t bytes);
void sl_copiers_destroy(sl_copiers *copiers);

/* pull.c */
sl_status sl_outlets_attach(sl_pipeline *p, sl_error *err);
sl_outlet *sl_outlets_next(const sl_pipeline *p); /* to be pulled, or NULL */

/* thread.c: the body of the run's thread. Returns whether it used a GPU. */
bool sl_pipeline_live(void *pipeline);

#endif
