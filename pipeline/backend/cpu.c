/* The `cpu` backend: a pool of threads serves the queues, oldest work first. */
#include "backend/queues.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>

/* Work on fewer bytes than this is done by whoever issues it: waking a thread would cost more. */
enum { TRIFLE_BYTES = 256 };

typedef struct {
    sl_queues queues;
    pthread_cond_t work;
    bool closing;
    int count;
    pthread_t threads[];
} cpu_backend;

static sl_stream *oldest_work(cpu_backend *cpu)
{
    sl_stream *oldest = NULL;
    for (sl_stream *stream = cpu->queues.streams; stream; stream = stream->next) {
        if (sl_stream_has_work(stream) && (!oldest || stream->head->number < oldest->head->number))
            oldest = stream;
    }
    return oldest;
}

/* Serves one stream while it has work, so that a batch stays in one core's cache. */
static void serve_stream(cpu_backend *cpu, sl_stream *stream)
{
    sl_queues *q = &cpu->queues;
    for (double now = sl_now(); sl_stream_has_work(stream);) {
        const sl_item *item = stream->head;
        sl_stream_begin_work(stream, now);
        if (oldest_work(cpu))
            pthread_cond_signal(&cpu->work);
        pthread_mutex_unlock(&q->mutex);
        sl_item_perform(item);
        pthread_mutex_lock(&q->mutex);
        now = sl_now();
        sl_stream_end_work(q, stream);
        if (sl_queues_settle(q, now) || !stream->head)
            sl_bell_ring(&q->backend.bell);
    }
}

static void *serve(void *argument)
{
    cpu_backend *cpu = argument;
    pthread_mutex_lock(&cpu->queues.mutex);
    while (!cpu->closing) {
        sl_stream *stream = oldest_work(cpu);
        if (stream)
            serve_stream(cpu, stream);
        else
            pthread_cond_wait(&cpu->work, &cpu->queues.mutex);
    }
    pthread_mutex_unlock(&cpu->queues.mutex);
    return NULL;
}

static bool is_trifle(const sl_item *item)
{
    if (item->kind == SL_ITEM_COPY)
        return item->copy.bytes < TRIFLE_BYTES;
    const sl_node *node = item->task.work.node;
    const sl_stage *stage = node->stage; /* a probe of `measure` has none */
    const bool may_take_long =
        node->cost.seconds > 0 || (stage && (stage->runs_code || stage->role == SL_LOOP));
    return item->task.bytes < TRIFLE_BYTES && !may_take_long;
}

static void pushed(sl_queues *q, sl_stream *stream, sl_item *item)
{
    if (stream->head != item)
        return;
    if (!sl_stream_has_work(stream)) {
        sl_stream_settle(q, stream, sl_now());
    } else if (is_trifle(item)) {
        sl_stream_begin_work(stream, sl_now());
        sl_item_perform(item);
        sl_stream_end_work(q, stream);
    } else {
        pthread_cond_signal(&((cpu_backend *)q)->work);
    }
}

static bool has_items(sl_queues *q)
{
    pthread_mutex_lock(&q->mutex);
    const sl_stream *stream = q->streams;
    while (stream && !stream->head)
        stream = stream->next;
    pthread_mutex_unlock(&q->mutex);
    return stream != NULL;
}

static sl_status cpu_finish(sl_backend *b, sl_error *err)
{
    (void)err;
    while (has_items((sl_queues *)b))
        sl_real_sleep(b);
    return SL_OK;
}

static void cpu_close(sl_backend *b)
{
    cpu_backend *cpu = (cpu_backend *)b;
    pthread_mutex_lock(&cpu->queues.mutex);
    cpu->closing = true;
    pthread_cond_broadcast(&cpu->work);
    pthread_mutex_unlock(&cpu->queues.mutex);
    for (int t = 0; t < cpu->count; t++)
        pthread_join(cpu->threads[t], NULL);
    pthread_cond_destroy(&cpu->work);
    sl_queues_destroy(&cpu->queues);
}

static sl_status cpu_allocate(sl_backend *b, sl_memory memory, size_t bytes, void **address,
                              sl_error *err)
{
    (void)b, (void)memory;
    return sl_pageable_allocate(bytes, address, err);
}

static void cpu_idle(sl_backend *b, double idle_seconds, bool device_busy)
{
    (void)idle_seconds, (void)device_busy;
    sl_real_sleep(b);
}

static const sl_backend_calls cpu_calls = {
    SL_QUEUES_CALLS,          .finish = cpu_finish,     .close = cpu_close,
    .allocate = cpu_allocate, .query = sl_queues_query, .replay = sl_queues_replay,
    .now = sl_real_now,       .submit = sl_real_submit, .idle = cpu_idle,
};

sl_status sl_cpu_open(int workers, sl_backend **backend, sl_error *err)
{
    cpu_backend *cpu =
        sl_backend_allocate(sizeof *cpu + (size_t)workers * sizeof(pthread_t), &cpu_calls);
    if (!cpu)
        return sl_out_of_memory(err);
    sl_queues_init(&cpu->queues, pushed);
    pthread_cond_init(&cpu->work, NULL);

    sl_backend *b = *backend = &cpu->queues.backend;
    snprintf(b->name, sizeof b->name, "cpu");
    snprintf(b->description, sizeof b->description, "%d thread%s", workers, workers > 1 ? "s" : "");
    b->target = (sl_target){.memory_bytes = sl_host_memory_bytes() / 4 * 3};
    for (; cpu->count < workers; cpu->count++)
        SL_TRY(sl_thread_start(&cpu->threads[cpu->count], serve, cpu, err));
    return SL_OK;
}
