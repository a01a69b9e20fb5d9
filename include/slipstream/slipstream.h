/*
 * How to run pipelines from a program. Plain C11; the manual's "C library" page has examples.
 *
 *     create -> add, set, feed -> start -> push and pull -> wait -> report -> destroy
 *
 * A pipeline runs once, on threads of its own, and any number may run in one process. Any thread
 * may call any function, but `destroy` must be the last call, with no other under way. The library
 * never prints, exits or handles a signal. After fork, a started pipeline is the parent's alone.
 *
 * A function that can fail returns a status and fills in `err`, which may be NULL. A call that is
 * refused changes nothing, unless it is `start` or `run`.
 *
 * Set a struct's `size` to its sizeof, and zero the rest: `{.size = sizeof(sl_array)}`. Later
 * versions only append members, and for those zero means what happened before.
 */
#ifndef SLIPSTREAM_SLIPSTREAM_H
#define SLIPSTREAM_SLIPSTREAM_H

#include "slipstream/frames.h"
#include "slipstream/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sl_pipeline sl_pipeline;

const char *sl_version(void); /* of the library, as "0.1.0" */

/* ---- Making a pipeline ----------------------------------------------------------------------- */

typedef struct {
    size_t size;
    /* The config's file, or its text. With both, `path` names the text in messages, and says where
     * its code and coefficient files lie. With neither, the pipeline starts empty. */
    const char *path, *text;
    bool no_code;           /* refuses `map`, `kernel` and `load`, as --no-code does */
    bool results_on_device; /* what is pulled stays in the device's memory */
    /* Optional. Called on the pipeline's threads, and must not call the pipeline. */
    void (*warn)(void *context, const char *message);
    void *context;
} sl_pipeline_params;

/* Reads the config. Its stages and keys are checked by `start`. After a failure `*pipeline` is
 * NULL. */
sl_status sl_pipeline_create(const sl_pipeline_params *params, sl_pipeline **pipeline,
                             sl_error *err);

/* Stops a run that is under way, and waits for it. Takes NULL too. */
void sl_pipeline_destroy(sl_pipeline *pipeline);

/* Appends a node, as the section `[node]` with `type = stage` would. A NULL stage is `node`. */
sl_status sl_pipeline_add(sl_pipeline *pipeline, const char *node, const char *stage,
                          sl_error *err);

/* Sets a key as a config would, or with a NULL value removes it. `node` may be "pipeline". */
sl_status sl_pipeline_set(sl_pipeline *pipeline, const char *node, const char *key,
                          const char *value, sl_error *err);

/* Frames of the caller's, packed end to end, and aligned as one element is. */
typedef struct {
    size_t size;
    sl_type type;
    sl_shape shape; /* of one frame */
    bool on_device;
    bool pushed; /* they come later, so the rest is zero */

    const void *data; /* all of them; never written, and read until the run has ended */
    int64_t frames;
    void *stream; /* on the device: the cudaStream_t whose work so far makes them */
} sl_array;

/*
 * Gives a `read` node the caller's frames, in place of its `path`. If the node's `format` is a
 * type, or it has a `shape`, the array must fit that: a complex type may come as pairs of its
 * parts, and a flat array is cut into frames. sl_pipeline_edge tells what it has become.
 */
sl_status sl_pipeline_feed(sl_pipeline *pipeline, const char *node, const sl_array *array,
                           sl_error *err);

/* ---- Running it ------------------------------------------------------------------------------ */

/* Plans the run, opens its inputs and outputs, and returns once it is under way. After a failure
 * the pipeline has ended. */
sl_status sl_pipeline_start(sl_pipeline *pipeline, sl_error *err);

/* Waits until the run has ended and its outputs are closed, and returns how it went. So that it
 * cannot wait for ever, it is refused while memory is lent, and while there is more to push or
 * pull, unless the run was stopped or has failed; results not yet pulled are then dropped. */
sl_status sl_pipeline_wait(sl_pipeline *pipeline, sl_error *err);

/* Starts and waits, for a pipeline with nothing to push or pull. */
sl_status sl_pipeline_run(sl_pipeline *pipeline, sl_error *err);

/* Returns at once, and may be called from a signal handler. Reading stops, the batches in flight
 * are finished, and the run ends with SL_STOPPED. */
void sl_pipeline_stop(sl_pipeline *pipeline);

enum {
    SL_CAN_PUSH = 1 << 0,  /* `reserve`, or a `push` of one batch, will not wait */
    SL_CAN_PULL = 1 << 1,  /* nor will `pull`, once the last result is released */
    SL_HAS_ENDED = 1 << 2, /* nor will `wait`. It is told whether wanted or not */
};

/* Waits for one of the `wanted` flags, for at most `seconds`, or if that is negative for as long as
 * it takes. Returns those that hold, or 0. One thread needs this to both push and pull. */
unsigned sl_pipeline_poll(sl_pipeline *pipeline, unsigned wanted, double seconds);

/* After `start`: the frames that a fed node gives, or that a pulled sink takes; otherwise NULL. */
const sl_edge *sl_pipeline_edge(sl_pipeline *pipeline, const char *node);

/* ---- Pushing frames --------------------------------------------------------------------------
 *
 * Sources advance together, so `data` has a pointer for each pushed node, in the order of `feed`.
 * `stream` is the cudaStream_t that orders frames on the device; on the host it is ignored.
 */

/* Waits for a free slot, and lends its buffers, which hold `*frames`. On a GPU's host they are
 * pinned. */
sl_status sl_pipeline_reserve(sl_pipeline *pipeline, void **data, int64_t *frames, sl_error *err);

/* Sends the first `frames` of those buffers as one batch, once `stream` has done its work so far.
 */
sl_status sl_pipeline_commit(sl_pipeline *pipeline, int64_t frames, void *stream, sl_error *err);

/* Reserves, copies and commits until all `frames` are sent. The caller may then change them; on
 * the device, by later work on `stream`. Meanwhile other threads may not reserve, push or end. */
sl_status sl_pipeline_push(sl_pipeline *pipeline, const void *const *data, int64_t frames,
                           void *stream, sl_error *err);

/* Says that no more frames follow, so that every node gives out what it still holds. */
sl_status sl_pipeline_end(sl_pipeline *pipeline, sl_error *err);

/* ---- Pulling results -------------------------------------------------------------------------
 *
 * A `write` node with no `path` is pulled. Each gives its batches in order, and keeps its slot
 * until they are released, so a slow caller holds the sources back.
 */

/* After `start`: the names of those nodes, from index 0; past the last, NULL. */
const char *sl_pipeline_sink(sl_pipeline *pipeline, int index);

/* One batch of one sink, in the slot's own memory. On the device it is complete, for any stream. */
typedef struct {
    size_t size;
    int sink; /* as in sl_pipeline_sink */
    const sl_edge *edge;
    int64_t first, frames; /* `first` counts from the start of the stream */
    const void *data;      /* dense frames, or a list's packed records */

    /* Of a list. Frame k has the records from offsets[k] to offsets[k + 1]. If edge->numbered,
     * there are no offsets, and each record begins with its frame's number. */
    int64_t records;
    const int64_t *offsets;
} sl_result;

/* Waits for a result from any sink. When there are no more, it returns SL_ENDED if the run went
 * well, and otherwise as sl_pipeline_wait. */
sl_status sl_pipeline_pull(sl_pipeline *pipeline, sl_result *result, sl_error *err);

/* Gives the result back, once `stream` has done its work so far. Only then can the next be pulled.
 */
sl_status sl_pipeline_release(sl_pipeline *pipeline, void *stream, sl_error *err);

/* ---- The report ------------------------------------------------------------------------------ */

/* The members mean what the keys of --report do. The text lasts as long as the pipeline. */
typedef struct {
    size_t size;
    const char *device, *schedule;
    int64_t batch, depth;

    /* Zero until the run has ended. */
    double setup_seconds, seconds;
    int64_t frames_in, bytes_in, batches, dropped_frames;
    const char *json; /* all that --report writes */
} sl_report;

/* After a `start` that went well. */
sl_status sl_pipeline_report(sl_pipeline *pipeline, sl_report *report, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
