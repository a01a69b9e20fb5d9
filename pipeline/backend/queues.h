/* Streams, events and recordings as plain queues. `cpu` and `sim` differ in who serves them. */
#ifndef SL_BACKEND_QUEUES_H
#define SL_BACKEND_QUEUES_H

#include "backend/kinds.h"

typedef enum { SL_ITEM_TASK, SL_ITEM_COPY, SL_ITEM_RECORD, SL_ITEM_WAIT } sl_item_kind;

typedef struct sl_item {
    sl_item_kind kind;
    union {
        sl_task task;
        sl_copy copy;
        struct {
            sl_event *event;
            uint64_t record; /* which of the event's records this is, or waits for */
        };
    };
    uint64_t number; /* in the order of issue */
    double issued;   /* sim: the time before which the device does not know of it */
    bool replayed;
    bool opens_graph; /* it is the first work of a replay */
    struct sl_item *next;
} sl_item;

static inline bool sl_item_is_work(const sl_item *item)
{
    return item->kind == SL_ITEM_TASK || item->kind == SL_ITEM_COPY;
}

struct sl_event {
    sl_event_kind kind;
    uint64_t recorded, completed; /* counts of records */
    double time;
};

struct sl_stream {
    sl_item *head, *tail;
    bool busy;         /* the head is being served */
    sl_event *opening; /* an SL_EVENT_BEGIN that gets its true time when the next work starts */
    sl_recording *capture;
    struct {
        double awaited; /* when the last event that it waited for passed */
        double ended;   /* its last work */
        int engine;     /* that did that work */
    } past;             /* for `sim` */
    sl_stream *next;
};

typedef struct sl_queues {
    sl_backend backend;
    pthread_mutex_t mutex; /* guards all streams and events; held during `pushed` */
    sl_stream *streams;
    sl_item *spare;
    uint64_t issued;
    uint64_t random; /* not 0 to shuffle the steps of a recording */
    void (*pushed)(struct sl_queues *q, sl_stream *stream, sl_item *item);
    /* Optional. Follows the push of a copy, without the mutex, to hold up its caller. */
    void (*copy_pushed)(struct sl_queues *q, sl_stream *stream);
} sl_queues;

void sl_queues_init(sl_queues *q, void (*pushed)(sl_queues *, sl_stream *, sl_item *));
void sl_queues_destroy(sl_queues *q);
double sl_queues_random(sl_queues *q); /* from 0 up to 1 */

/* Passes the records and satisfied waits at the head of a stream, or of all. True if it passed a
 * record. */
bool sl_stream_settle(sl_queues *q, sl_stream *stream, double now);
bool sl_queues_settle(sl_queues *q, double now);

/* Is the head a task or a copy that nobody serves yet? */
bool sl_stream_has_work(const sl_stream *stream);
void sl_stream_begin_work(sl_stream *stream, double now);
void sl_item_perform(const sl_item *item);
void sl_stream_end_work(sl_queues *q, sl_stream *stream);

sl_status sl_queues_enter(sl_backend *b, sl_error *err);
void sl_queues_release(sl_backend *b, sl_memory memory, void *address);
sl_status sl_queues_fill(sl_backend *b, sl_memory memory, void *address, int byte, size_t bytes,
                         sl_error *err);
sl_status sl_queues_copy_now(sl_backend *b, const sl_copy *copy, sl_error *err);
sl_status sl_queues_stream_create(sl_backend *b, sl_stream **stream, sl_error *err);
void sl_queues_stream_destroy(sl_backend *b, sl_stream *stream);
sl_status sl_queues_event_create(sl_backend *b, sl_event_kind kind, sl_event **event,
                                 sl_error *err);
void sl_queues_event_destroy(sl_backend *b, sl_event *event);
sl_status sl_queues_copy(sl_backend *b, sl_stream *stream, const sl_copy *copy, sl_error *err);
sl_status sl_queues_launch(sl_backend *b, sl_stream *stream, const sl_task *task, sl_error *err);
sl_status sl_queues_record(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err);
sl_status sl_queues_wait(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err);
sl_status sl_queues_query(sl_backend *b, sl_event *event, bool *done, sl_error *err);
sl_status sl_queues_event_time(sl_backend *b, sl_event *event, double *seconds, sl_error *err);

/* Puts a copy of `item` at the end of a stream that is not capturing. */
sl_status sl_queues_push(sl_queues *q, sl_stream *stream, const sl_item *item, sl_error *err);

/* recording.c */
int sl_recording_steps(const sl_recording *recording);
bool sl_recording_is_new(const sl_recording *recording); /* it was never replayed */
sl_status sl_recording_add(sl_recording *recording, const sl_item *item, sl_error *err);
sl_status sl_queues_capture_begin(sl_backend *b, sl_stream *stream, int steps, sl_error *err);
sl_status sl_queues_capture_step(sl_backend *b, sl_stream *stream, const int *after, int count,
                                 sl_error *err);
sl_status sl_queues_capture_end(sl_backend *b, sl_stream *stream, sl_recording **recording,
                                sl_error *err);
sl_status sl_queues_replay(sl_backend *b, sl_stream *stream, sl_recording *recording,
                           sl_error *err);
void sl_queues_recording_destroy(sl_backend *b, sl_recording *recording);

/* The rows of sl_backend_calls that `cpu` and `sim` share. */
#define SL_QUEUES_CALLS                                                                            \
    .enter = sl_queues_enter, .release = sl_queues_release, .fill = sl_queues_fill,                \
    .copy_now = sl_queues_copy_now, .stream_create = sl_queues_stream_create,                      \
    .stream_destroy = sl_queues_stream_destroy, .event_create = sl_queues_event_create,            \
    .event_destroy = sl_queues_event_destroy, .copy = sl_queues_copy, .launch = sl_queues_launch,  \
    .record = sl_queues_record, .wait = sl_queues_wait, .event_time = sl_queues_event_time,        \
    .capture_begin = sl_queues_capture_begin, .capture_step = sl_queues_capture_step,              \
    .capture_end = sl_queues_capture_end, .recording_destroy = sl_queues_recording_destroy

#endif
