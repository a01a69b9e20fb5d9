/* Messages to or from the network. Each transport is one table of functions. */
#ifndef SL_IO_SOCKET_H
#define SL_IO_SOCKET_H

#include "slipstream/stage.h"

#include <sys/socket.h>

/* In the order of the option's words; `read` and `write` have the two ends of each. */
typedef enum { SL_PUSH_PULL, SL_PUBLISH_SUBSCRIBE, SL_REQUEST_REPLY } sl_socket_pattern;

typedef struct {
    int pattern; /* an sl_socket_pattern */
    bool binds;
    int64_t message_bytes; /* a writer's; 0 unless given */
} sl_socket_options;

typedef struct {
    const uint8_t *data; /* NULL if none came; good until the next call */
    size_t bytes;
    int64_t lost_before; /* messages that the system had no room for */
} sl_message;

typedef struct sl_socket sl_socket;

typedef struct {
    const char *scheme;
    size_t most_bytes, usual_bytes; /* of a message */
    bool has_patterns;              /* otherwise the reader binds, and the sender never waits */
    size_t state_bytes;
    sl_status (*open)(sl_socket *s, sl_error *err);
    /* Waits for up to `seconds`. */
    sl_status (*receive)(sl_socket *s, double seconds, sl_message *message, sl_error *err);
    /* Sends one message, of the first `*bytes` or of fewer whole frames, and says how many. */
    sl_status (*send)(sl_socket *s, const void *data, size_t *bytes, sl_error *err);
    sl_status (*flush)(sl_socket *s, sl_error *err); /* optional; after the last `send` */
    void (*close)(sl_socket *s);                     /* also after `open` failed */
} sl_transport;

struct sl_socket {
    /* For the caller of sl_socket_prepare to fill in; the rest starts zeroed. */
    const sl_node *node;
    const char *url;
    const sl_socket_options *options;
    bool reads;
    size_t frame_bytes;

    const sl_transport *transport;
    char host[256];
    const char *port;
    struct sockaddr_storage address; /* once it is open */
    socklen_t address_bytes;
    void *state; /* the transport's: state_bytes, zeroed */
};

extern const sl_transport sl_udp_transport, sl_zeromq_transport;

bool sl_path_is_socket(const char *path);
/* Checks the URL and the options, and touches no network. */
sl_status sl_socket_prepare(sl_socket *s, sl_error *err);
sl_status sl_socket_open(sl_socket *s, sl_error *err);
void sl_socket_close(sl_socket *s);
/* "cannot read URL: reason", or "cannot write". */
sl_status sl_socket_fail(const sl_socket *s, const char *reason, sl_error *err);

#endif
