#include "backend/queues.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void sl_queues_init(sl_queues *q, void (*pushed)(sl_queues *, sl_stream *, sl_item *))
{
    pthread_mutex_init(&q->mutex, NULL);
    q->pushed = pushed;
}

static void free_items(sl_item *item)
{
    while (item) {
        sl_item *next = item->next;
        free(item);
        item = next;
    }
}

void sl_queues_destroy(sl_queues *q)
{
    free_items(q->spare);
    pthread_mutex_destroy(&q->mutex);
}

double sl_queues_random(sl_queues *q)
{
    q->random = q->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(q->random >> 11) * 0x1p-53;
}

static void pop(sl_queues *q, sl_stream *stream)
{
    sl_item *item = stream->head;
    stream->head = item->next;
    item->next = q->spare;
    q->spare = item;
}

bool sl_stream_settle(sl_queues *q, sl_stream *stream, double now)
{
    bool recorded = false;
    for (sl_item *item; (item = stream->head) && item->issued <= now; pop(q, stream)) {
        if (item->kind == SL_ITEM_RECORD) {
            if (item->record > item->event->completed) { /* another stream may have overtaken it */
                item->event->completed = item->record;
                item->event->time = now;
            }
            stream->opening = item->event->kind == SL_EVENT_BEGIN ? item->event : NULL;
            recorded = true;
        } else if (item->kind == SL_ITEM_WAIT && item->event->completed >= item->record) {
            stream->past.awaited = fmax(stream->past.awaited, item->event->time);
        } else {
            break;
        }
    }
    return recorded;
}

bool sl_queues_settle(sl_queues *q, double now)
{
    bool recorded = false;
    for (bool again = true; again; recorded |= again) {
        again = false;
        for (sl_stream *stream = q->streams; stream; stream = stream->next)
            again |= sl_stream_settle(q, stream, now);
    }
    return recorded;
}

bool sl_stream_has_work(const sl_stream *stream)
{
    const sl_item *item = stream->head;
    return item && !stream->busy && sl_item_is_work(item);
}

void sl_stream_begin_work(sl_stream *stream, double now)
{
    stream->busy = true;
    if (stream->opening)
        stream->opening->time = now;
    stream->opening = NULL;
}

void sl_item_perform(const sl_item *item)
{
    if (item->kind == SL_ITEM_TASK)
        item->task.op->cpu(&item->task.work);
    else
        memcpy(item->copy.to, item->copy.from, item->copy.bytes);
}

void sl_stream_end_work(sl_queues *q, sl_stream *stream)
{
    stream->busy = false;
    pop(q, stream);
}

sl_status sl_queues_push(sl_queues *q, sl_stream *stream, const sl_item *item, sl_error *err)
{
    pthread_mutex_lock(&q->mutex);
    sl_item *queued = q->spare;
    if (queued)
        q->spare = queued->next;
    else
        queued = malloc(sizeof *queued);
    if (queued) {
        *queued = *item;
        queued->number = q->issued++;
        queued->next = NULL;
        if (item->kind == SL_ITEM_RECORD)
            queued->record = ++item->event->recorded;
        if (item->kind == SL_ITEM_WAIT)
            queued->record = item->event->recorded;
        *(stream->head ? &stream->tail->next : &stream->head) = queued;
        stream->tail = queued;
        q->pushed(q, stream, queued);
    }
    pthread_mutex_unlock(&q->mutex);
    if (queued && item->kind == SL_ITEM_COPY && q->copy_pushed)
        q->copy_pushed(q, stream);
    return queued ? SL_OK : sl_out_of_memory(err);
}

static sl_status issue(sl_backend *b, sl_stream *stream, const sl_item *item, sl_error *err)
{
    if (stream->capture)
        return sl_recording_add(stream->capture, item, err);
    return sl_queues_push((sl_queues *)b, stream, item, err);
}

sl_status sl_queues_copy(sl_backend *b, sl_stream *stream, const sl_copy *copy, sl_error *err)
{
    return issue(b, stream, &(sl_item){.kind = SL_ITEM_COPY, .copy = *copy}, err);
}

sl_status sl_queues_launch(sl_backend *b, sl_stream *stream, const sl_task *task, sl_error *err)
{
    return issue(b, stream, &(sl_item){.kind = SL_ITEM_TASK, .task = *task}, err);
}

sl_status sl_queues_record(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    return issue(b, stream, &(sl_item){.kind = SL_ITEM_RECORD, .event = event}, err);
}

sl_status sl_queues_wait(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    return issue(b, stream, &(sl_item){.kind = SL_ITEM_WAIT, .event = event}, err);
}

sl_status sl_queues_query(sl_backend *b, sl_event *event, bool *done, sl_error *err)
{
    (void)err;
    sl_queues *q = (sl_queues *)b;
    pthread_mutex_lock(&q->mutex);
    *done = event->completed == event->recorded;
    pthread_mutex_unlock(&q->mutex);
    return SL_OK;
}

sl_status sl_queues_event_time(sl_backend *b, sl_event *event, double *seconds, sl_error *err)
{
    (void)b, (void)err;
    *seconds = event->time;
    return SL_OK;
}

sl_status sl_queues_stream_create(sl_backend *b, sl_stream **stream, sl_error *err)
{
    sl_queues *q = (sl_queues *)b;
    if (!(*stream = calloc(1, sizeof **stream)))
        return sl_out_of_memory(err);
    pthread_mutex_lock(&q->mutex);
    (*stream)->next = q->streams;
    q->streams = *stream;
    pthread_mutex_unlock(&q->mutex);
    return SL_OK;
}

void sl_queues_stream_destroy(sl_backend *b, sl_stream *stream)
{
    sl_queues *q = (sl_queues *)b;
    pthread_mutex_lock(&q->mutex);
    sl_stream **link = &q->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    pthread_mutex_unlock(&q->mutex);
    free_items(stream->head);
    free(stream);
}

sl_status sl_queues_event_create(sl_backend *b, sl_event_kind kind, sl_event **event, sl_error *err)
{
    (void)b;
    if (!(*event = calloc(1, sizeof **event)))
        return sl_out_of_memory(err);
    (*event)->kind = kind;
    return SL_OK;
}

void sl_queues_event_destroy(sl_backend *b, sl_event *event)
{
    (void)b;
    free(event);
}

sl_status sl_queues_enter(sl_backend *b, sl_error *err)
{
    (void)b, (void)err;
    return SL_OK;
}

void sl_queues_release(sl_backend *b, sl_memory memory, void *address)
{
    (void)b, (void)memory;
    free(address);
}

sl_status sl_queues_fill(sl_backend *b, sl_memory memory, void *address, int byte, size_t bytes,
                         sl_error *err)
{
    (void)b, (void)memory, (void)err;
    memset(address, byte, bytes);
    return SL_OK;
}

sl_status sl_queues_copy_now(sl_backend *b, const sl_copy *copy, sl_error *err)
{
    (void)b, (void)err;
    memcpy(copy->to, copy->from, copy->bytes);
    return SL_OK;
}
