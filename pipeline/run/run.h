/* Runs a plan on a backend, from opening the outputs to closing them. */
#ifndef SL_RUN_RUN_H
#define SL_RUN_RUN_H

#include "plan/plan.h"

/* More threads than this read a cached file no faster. */
enum { SL_MOST_READERS = 16 };

typedef struct {
    int64_t frames, bytes; /* of the sources, in the batches that are finished */
    double share;          /* from 0 to 1; negative if the length is unknown */
    double seconds;
} sl_progress;

typedef enum {
    SL_ON_STREAM,
    SL_ON_READER,
    SL_ON_WRITER,
    SL_ON_WORKER,
} sl_runner;

/* One op of one batch, or one thread's share of a read. Times are seconds from the first read. */
typedef struct {
    int64_t batch; /* its slot is batch % depth */
    int op;
    int piece; /* of a read */
    sl_runner runner;
    int thread;    /* within its pool; each sink, and each source that cannot seek, has its own */
    bool empty;    /* it had no frames, launched nothing, and is not timed */
    bool replayed; /* as part of a CUDA graph */
    size_t bytes;  /* that it moved */
    double issued; /* when the host had handed it to its stream or pool */
    double begin, end;
    double due;     /* its batch's deadline, if there is one */
    double overdue; /* by how long its batch missed that; 0 if it did not */
} sl_op_span;

/* The points at which a run may be held up. */
typedef enum { SL_MEET_NOT_YET, SL_MEET_TO_START, SL_MEET_TO_RELEASE, SL_MEET_NO_MORE } sl_meeting;

typedef struct {
    /* On the calling thread, ten times a second. */
    void (*progress)(void *context, const sl_progress *progress);
    /* On the scheduler thread, for every op of each batch as it retires. Setting it turns timing
     * events on. */
    void (*trace)(void *context, const sl_op_span *span);
    /* On the calling thread, even after a failure: once set-up is over, and once the outputs are
     * closed but the memory is not yet released. */
    void (*meet)(void *context, sl_meeting meeting);
    /* On any thread, at each failure, while the run may still wait for its sources and sinks. */
    void (*failed)(void *context, const sl_error *err);
    void *context, *trace_context;
    struct sl_hand *hand; /* NULL unless the run takes only some segments: see segments/hand.h */
    bool guard;           /* surround every buffer with bytes that must come through unchanged */
} sl_run_params;

typedef enum {
    SL_LIMIT_NONE, /* nothing ran */
    SL_LIMIT_READING,
    SL_LIMIT_UPLOAD,
    SL_LIMIT_NODE,
    SL_LIMIT_DOWNLOAD,
    SL_LIMIT_WRITING,
    SL_LIMIT_ISSUING, /* the scheduler thread: the batches are too small */
} sl_limit;

typedef struct {
    bool started; /* set-up succeeded, so the outputs were written and the rest is valid */
    double setup_seconds;
    double start;           /* the first read, on the backend's clock */
    double seconds;         /* first read to last write */
    double issuing_seconds; /* that the scheduler spent handing out ops */
    int64_t frames_in, bytes_in, batches;
    int64_t dropped_frames, partial_messages; /* of a live source */
    size_t device_bytes;                      /* the peak */
    size_t pool_peak_bytes;                   /* the most of one pool that a batch used */
    int64_t recomputed_frames;
    struct {
        double p50, p99, max;
    } latency_us;
    int64_t missed_deadlines; /* batches whose latency was above the deadline */
    sl_limit limit;
    int limit_node;    /* the source, node or sink to blame, or SL_NONE */
    int64_t replays;   /* launches of a CUDA graph */
    int other_devices; /* or ranks, that shared the stream */
    int64_t segments;  /* that they shared it in */
} sl_run_result;

/* Returns SL_STOPPED after a clean stop, which the graph's client asks for. Runs once a graph. */
sl_status sl_run(const sl_plan *plan, sl_backend *backend, const sl_run_params *params,
                 sl_run_result *result, sl_error *err);

#endif
