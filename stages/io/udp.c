/* UDP: a message is a datagram, with no header. */
#include "io/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES = 65507,
    ETHERNET_BYTES = 1472,
    QUEUE_BYTES = 32 << 20, /* the system gives no more than net.core.rmem_max */
};

typedef struct {
    int fd;
    uint32_t lost; /* the system's count, as of the last datagram */
    uint8_t datagram[1 << 16];
} udp_state;

static bool is_multicast(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_MULTICAST(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return IN_MULTICAST(ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr));
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static sl_status udp_open(sl_socket *s, sl_error *err)
{
    udp_state *udp = s->state;
    udp->fd = socket(s->address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (udp->fd < 0)
        return sl_socket_fail(s, strerror(errno), err);
    if (!s->reads)
        return SL_OK;
    if (is_multicast(&s->address))
        return sl_socket_fail(s, "it is a multicast group; give an address of this machine", err);
    if (s->address.ss_family == AF_INET6)
        set_option(udp->fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    set_option(udp->fd, SOL_SOCKET, SO_RCVBUF, QUEUE_BYTES);
    set_option(udp->fd, SOL_SOCKET, SO_RXQ_OVFL, 1);
    if (bind(udp->fd, (const struct sockaddr *)&s->address, s->address_bytes) != 0)
        return sl_socket_fail(s, strerror(errno), err);
    return SL_OK;
}

static sl_status udp_receive(sl_socket *s, double seconds, sl_message *message, sl_error *err)
{
    udp_state *udp = s->state;
    _Alignas(struct cmsghdr) char notes[CMSG_SPACE(sizeof udp->lost)];
    struct msghdr header = {.msg_iov = &(struct iovec){udp->datagram, sizeof udp->datagram},
                            .msg_iovlen = 1,
                            .msg_control = notes,
                            .msg_controllen = sizeof notes};
    struct pollfd readable = {.fd = udp->fd, .events = POLLIN};
    if (ppoll(&readable, 1, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL) <= 0)
        return SL_OK;
    const ssize_t bytes = recvmsg(udp->fd, &header, MSG_DONTWAIT);
    if (bytes < 0)
        return errno == EAGAIN || errno == EINTR ? SL_OK : sl_socket_fail(s, strerror(errno), err);

    const uint32_t before = udp->lost;
    const struct cmsghdr *note = CMSG_FIRSTHDR(&header);
    if (note && note->cmsg_type == SO_RXQ_OVFL)
        memcpy(&udp->lost, CMSG_DATA(note), sizeof udp->lost);
    *message = (sl_message){udp->datagram, (size_t)bytes, udp->lost - before};
    return SL_OK;
}

static sl_status udp_send(sl_socket *s, const void *data, size_t *bytes, sl_error *err)
{
    const udp_state *udp = s->state;
    const struct sockaddr *to = (const struct sockaddr *)&s->address;
    while (sendto(udp->fd, data, *bytes, 0, to, s->address_bytes) < 0) {
        if (errno != EINTR)
            return sl_socket_fail(s, strerror(errno), err);
    }
    return SL_OK;
}

static void udp_close(sl_socket *s)
{
    const udp_state *udp = s->state;
    if (udp->fd >= 0)
        close(udp->fd);
}

const sl_transport sl_udp_transport = {
    .scheme = "udp://",
    .most_bytes = MOST_BYTES,
    .usual_bytes = ETHERNET_BYTES,
    .state_bytes = sizeof(udp_state),
    .open = udp_open,
    .receive = udp_receive,
    .send = udp_send,
    .close = udp_close,
};
