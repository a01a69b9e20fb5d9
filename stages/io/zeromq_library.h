/* The part of libzmq.so.5 that we call. It is declared here, so that a build needs no ZeroMQ. */
#ifndef SL_IO_ZEROMQ_LIBRARY_H
#define SL_IO_ZEROMQ_LIBRARY_H

#include <stddef.h>

enum { ZMQ_PUB = 1, ZMQ_SUB = 2, ZMQ_REQ = 3, ZMQ_REP = 4, ZMQ_PULL = 7, ZMQ_PUSH = 8 };

enum {
    ZMQ_SUBSCRIBE = 6,
    ZMQ_LINGER = 17,
    ZMQ_SNDHWM = 23,
    ZMQ_RCVHWM = 24,
    ZMQ_RCVTIMEO = 27,
    ZMQ_SNDTIMEO = 28,
    ZMQ_IPV6 = 42,
};

typedef struct {
    _Alignas(void *) unsigned char opaque[64];
} zmq_msg_t;

void *zmq_ctx_new(void);
int zmq_ctx_term(void *context);
void *zmq_socket(void *context, int type);
int zmq_close(void *socket);
int zmq_setsockopt(void *socket, int option, const void *value, size_t bytes);
int zmq_bind(void *socket, const char *endpoint);
int zmq_connect(void *socket, const char *endpoint);
int zmq_send(void *socket, const void *data, size_t bytes, int flags);
int zmq_msg_init(zmq_msg_t *message);
int zmq_msg_recv(zmq_msg_t *message, void *socket, int flags);
void *zmq_msg_data(zmq_msg_t *message);
size_t zmq_msg_size(const zmq_msg_t *message);
int zmq_msg_more(const zmq_msg_t *message);
int zmq_msg_close(zmq_msg_t *message);
const char *zmq_strerror(int reason);

#define SL_ZEROMQ_FUNCTIONS(each)                                                                  \
    each(zmq_ctx_new) each(zmq_ctx_term) each(zmq_socket) each(zmq_close) each(zmq_setsockopt)     \
        each(zmq_bind) each(zmq_connect) each(zmq_send) each(zmq_msg_init) each(zmq_msg_recv)      \
            each(zmq_msg_data) each(zmq_msg_size) each(zmq_msg_more) each(zmq_msg_close)           \
                each(zmq_strerror)

#endif
