/*
 * ZeroMQ over TCP, as GNU Radio's stream blocks speak it: a message is raw frames, a publisher may
 * put a key before it as a part of its own, and a request is the most frames wanted, as a u32.
 */
#include "io/input.h"
#include "io/socket.h"
#include "io/zeromq_library.h"
#include "slipstream/library.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_BYTES = 1 << 16,
    QUEUED_MESSAGES = 256,
    PUBLISHER_LINGER_MS = 1000,
    PARTING_CHECKS = 6, /* the waits that a peer still gets after a stop */
};

static struct {
    SL_ZEROMQ_FUNCTIONS(SL_FUNCTION_POINTER)
} zmq;

#define ROW(name) SL_FUNCTION_ROW(zmq, name)
static const sl_library_function functions[] = {SL_ZEROMQ_FUNCTIONS(ROW){0}};
static sl_library library = {.soname = "libzmq.so.5", .functions = functions};

typedef struct {
    void *context, *socket;
    zmq_msg_t message;
    bool asked;        /* a request awaits its reply */
    bool in_parts;     /* the last part received has others after it */
    bool heard;        /* some frames have come */
    int parting_waits; /* since the stop */
} zeromq_state;

static sl_status failed(const sl_socket *s, sl_error *err)
{
    return sl_socket_fail(s, zmq.zmq_strerror(errno), err);
}

static bool timed_out(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void set_option(const zeromq_state *z, int option, int value)
{
    zmq.zmq_setsockopt(z->socket, option, &value, sizeof value);
}

static sl_status attach(const sl_socket *s, sl_error *err)
{
    const zeromq_state *z = s->state;
    const bool is_ipv6 = s->address.ss_family == AF_INET6;
    char host[NI_MAXHOST] = "", endpoint[NI_MAXHOST + 64];
    getnameinfo((const struct sockaddr *)&s->address, s->address_bytes, host, sizeof host, NULL, 0,
                NI_NUMERICHOST);
    snprintf(endpoint, sizeof endpoint, "tcp://%s%s%s:%s", is_ipv6 ? "[" : "", host,
             is_ipv6 ? "]" : "", s->port + strspn(s->port, "0"));
    set_option(z, ZMQ_IPV6, is_ipv6);
    const int result = (s->options->binds ? zmq.zmq_bind : zmq.zmq_connect)(z->socket, endpoint);
    return result == 0 ? SL_OK : failed(s, err);
}

static sl_status zeromq_open(sl_socket *s, sl_error *err)
{
    static const int types[][2] = {[SL_PUSH_PULL] = {ZMQ_PUSH, ZMQ_PULL},
                                   [SL_PUBLISH_SUBSCRIBE] = {ZMQ_PUB, ZMQ_SUB},
                                   [SL_REQUEST_REPLY] = {ZMQ_REP, ZMQ_REQ}};
    zeromq_state *z = s->state;
    const char *missing = sl_library_open(&library);
    if (missing)
        return sl_fail(err, s->node, "%s needs ZeroMQ: %s; install libzmq5", s->url, missing);
    const int type = types[s->options->pattern][s->reads];
    if (!(z->context = zmq.zmq_ctx_new()) || !(z->socket = zmq.zmq_socket(z->context, type)))
        return failed(s, err);
    zmq.zmq_msg_init(&z->message);
    set_option(z, ZMQ_LINGER, 0);
    set_option(z, s->reads ? ZMQ_RCVHWM : ZMQ_SNDHWM, QUEUED_MESSAGES);
    set_option(z, ZMQ_SNDTIMEO, s->reads ? 0 : SL_STOP_CHECK_MS);
    set_option(z, ZMQ_RCVTIMEO, SL_STOP_CHECK_MS);
    if (type == ZMQ_SUB)
        zmq.zmq_setsockopt(z->socket, ZMQ_SUBSCRIBE, "", 0);
    return attach(s, err);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* GNU Radio's header of tags is 0x5FF0, version 1, and as u64 a position and the number of tags. */
static bool has_tags(const uint8_t *data, size_t bytes)
{
    return bytes >= 19 && memcmp(data, "\xF0\x5F\x01", 3) == 0 &&
           memcmp(data + 14, "\0\0\0\0\0", 5) == 0;
}

static bool ask(const sl_socket *s)
{
    zeromq_state *z = s->state;
    const uint32_t frames = (uint32_t)sl_divide_up(USUAL_BYTES, (int64_t)s->frame_bytes);
    z->asked = z->asked || zmq.zmq_send(z->socket, &frames, sizeof frames, 0) >= 0;
    return z->asked;
}

static sl_status zeromq_receive(sl_socket *s, double seconds, sl_message *message, sl_error *err)
{
    zeromq_state *z = s->state;
    const int wait_ms = (int)ceil(1000 * seconds);
    if (s->options->pattern == SL_REQUEST_REPLY && !z->in_parts && !ask(s)) {
        poll(NULL, 0, wait_ms); /* there is no one to ask yet */
        return SL_OK;
    }
    set_option(z, ZMQ_RCVTIMEO, wait_ms);
    if (zmq.zmq_msg_recv(&z->message, z->socket, 0) < 0)
        return timed_out() ? SL_OK : failed(s, err);

    const bool is_first_part = !z->in_parts;
    z->asked = false;
    z->in_parts = zmq.zmq_msg_more(&z->message);
    if (s->options->pattern == SL_PUBLISH_SUBSCRIBE && is_first_part && z->in_parts)
        return SL_OK; /* the key */
    *message = (sl_message){zmq.zmq_msg_data(&z->message), zmq.zmq_msg_size(&z->message), 0};
    if (!z->heard && has_tags(message->data, message->bytes))
        return sl_socket_fail(s, "its messages start with GNU Radio's tags; set Pass Tags to No",
                              err);
    z->heard = true;
    return SL_OK;
}

/* ---- Writing --------------------------------------------------------------------------------- */

/* Once for each wait. */
static sl_status heed_stop(const sl_socket *s, sl_error *err)
{
    zeromq_state *z = s->state;
    if (!sl_stopping(s->node) || ++z->parting_waits < PARTING_CHECKS)
        return SL_OK;
    return sl_error_set(err, SL_STOPPED, s->node, "stopped while waiting for a reader of %s",
                        s->url);
}

/* After a call that failed: SL_OK if it is to be tried again. */
static sl_status go_on(const sl_socket *s, sl_error *err)
{
    return timed_out() ? heed_stop(s, err) : failed(s, err);
}

/* A request that names no number gets a whole message. */
static sl_status await_request(const sl_socket *s, size_t *bytes, sl_error *err)
{
    zeromq_state *z = s->state;
    do {
        while (zmq.zmq_msg_recv(&z->message, z->socket, 0) < 0) {
            if (go_on(s, err) != SL_OK)
                return err->status;
        }
    } while (zmq.zmq_msg_more(&z->message));
    uint32_t frames;
    if (zmq.zmq_msg_size(&z->message) == sizeof frames) {
        memcpy(&frames, zmq.zmq_msg_data(&z->message), sizeof frames);
        if (frames < *bytes / s->frame_bytes)
            *bytes = frames * s->frame_bytes;
    }
    return SL_OK;
}

static sl_status zeromq_send(sl_socket *s, const void *data, size_t *bytes, sl_error *err)
{
    const zeromq_state *z = s->state;
    if (s->options->pattern == SL_REQUEST_REPLY && await_request(s, bytes, err) != SL_OK)
        return err->status;
    while (zmq.zmq_send(z->socket, data, *bytes, 0) < 0) {
        if (go_on(s, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

static void *terminate(void *context)
{
    while (zmq.zmq_ctx_term(context) != 0 && errno == EINTR)
        continue;
    return NULL;
}

static void close_socket(zeromq_state *z)
{
    zmq.zmq_msg_close(&z->message);
    zmq.zmq_close(z->socket);
    z->socket = NULL;
}

/* Ending a context waits until all is sent, and cannot be called off. So a thread does it, which
 * we can leave behind after a stop. */
static sl_status zeromq_flush(sl_socket *s, sl_error *err)
{
    zeromq_state *z = s->state;
    set_option(z, ZMQ_LINGER,
               s->options->pattern == SL_PUBLISH_SUBSCRIBE ? PUBLISHER_LINGER_MS : -1);
    pthread_t thread;
    const int reason = pthread_create(&thread, NULL, terminate, z->context);
    if (reason != 0) {
        set_option(z, ZMQ_LINGER, 0);
        return sl_socket_fail(s, strerror(reason), err);
    }
    z->context = NULL;
    close_socket(z);
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        if (heed_stop(s, err) != SL_OK) {
            pthread_detach(thread);
            return err->status;
        }
        poll(NULL, 0, SL_STOP_CHECK_MS);
    }
    return SL_OK;
}

static void zeromq_close(sl_socket *s)
{
    zeromq_state *z = s->state;
    if (z->socket)
        close_socket(z);
    if (z->context)
        terminate(z->context);
}

const sl_transport sl_zeromq_transport = {
    .scheme = "zmq+tcp://",
    .most_bytes = SL_MAX_FRAME_BYTES,
    .usual_bytes = USUAL_BYTES,
    .has_patterns = true,
    .state_bytes = sizeof(zeromq_state),
    .open = zeromq_open,
    .receive = zeromq_receive,
    .send = zeromq_send,
    .flush = zeromq_flush,
    .close = zeromq_close,
};
