#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { READ_AHEAD_BYTES = 4096, SKIP_BYTES = 1 << 16, PIPE_BYTES = 1 << 20 };

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static sl_status cannot_read(const sl_input *in, int reason, sl_error *err)
{
    if (in->inflater && sl_inflater_damage(in->inflater))
        return sl_fail(err, in->node, "%s is damaged, or is not gzip: %s", in->name,
                       sl_inflater_damage(in->inflater));
    return sl_fail(err, in->node, "cannot read %s: %s", in->name, strerror(reason));
}

sl_status sl_input_stopped(const sl_input *in, sl_error *err)
{
    return sl_error_set(err, SL_STOPPED, in->node, "stopped while waiting for %s", in->name);
}

sl_status sl_input_adopt(sl_input *in, const sl_node *node, const char *name, int fd, sl_error *err)
{
    *in = (sl_input){.node = node, .name = name, .fd = fd, .deadline = INFINITY};
    in->is_open = fd >= 0;
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return cannot_read(in, errno, err);
    if (S_ISDIR(file.st_mode))
        return cannot_read(in, EISDIR, err);
    in->live = !S_ISREG(file.st_mode) && !S_ISBLK(file.st_mode);
    if (S_ISFIFO(file.st_mode))
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES); /* fewer wake-ups; any size will do */
    in->origin = in->live ? 0 : lseek(fd, 0, SEEK_CUR);
    if (S_ISREG(file.st_mode))
        in->size = sl_max(file.st_size - in->origin, 0);
    if (S_ISBLK(file.st_mode)) {
        in->size = sl_max(lseek(fd, 0, SEEK_END) - in->origin, 0);
        lseek(fd, in->origin, SEEK_SET);
    }
    return SL_OK;
}

sl_status sl_input_open(sl_input *in, const sl_node *node, const char *path, sl_error *err)
{
    if (strcmp(path, "-") == 0)
        return sl_input_adopt(in, node, "standard input", fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3),
                              err);
    return sl_input_adopt(in, node, path, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), err);
}

sl_status sl_input_gunzip(sl_input *in, sl_error *err)
{
    in->size = 0;
    in->inflater = sl_inflater_create();
    return in->inflater ? SL_OK : cannot_read(in, ENOMEM, err);
}

void sl_input_close(sl_input *in)
{
    sl_inflater_destroy(in->inflater);
    if (in->is_open)
        close(in->fd);
    free(in->buffer);
    *in = (sl_input){0};
}

sl_status sl_input_read_at(const sl_input *in, int64_t offset, void *to, size_t bytes,
                           sl_error *err)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pread(in->fd, (uint8_t *)to + done, bytes - done, in->origin + offset + (off_t)done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return sl_fail(err, in->node, "%s became shorter while it was being read", in->name);
        else if (errno != EINTR)
            return cannot_read(in, errno, err);
    }
    return SL_OK;
}

void sl_input_start_batch(sl_input *in, double latency_seconds)
{
    in->latency_seconds = latency_seconds;
    in->deadline = INFINITY;
}

void sl_input_has_frame(sl_input *in)
{
    if (in->live && isinf(in->deadline))
        in->deadline = now_seconds() + in->latency_seconds;
}

double sl_input_patience(const sl_input *in)
{
    return sl_stopping(in->node) ? 0 : fmin(in->deadline - now_seconds(), SL_STOP_CHECK_MS / 1e3);
}

/* False on a stop, or when time is up. */
static bool wait_for_bytes(const sl_input *in)
{
    for (double seconds; (seconds = sl_input_patience(in)) > 0;) {
        if (in->before_wait)
            in->before_wait(in->context);
        struct pollfd readable = {.fd = in->fd, .events = POLLIN};
        if (ppoll(&readable, 1, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL) > 0)
            return true;
    }
    return false;
}

/* Some bytes as they are stored, from `offset` if it is a file. Returns how many came. */
static size_t read_stored(sl_input *in, uint8_t *to, size_t room, int64_t offset, int *reason)
{
    while (!in->ended && (!in->live || wait_for_bytes(in))) {
        ssize_t count =
            in->live ? read(in->fd, to, room) : pread(in->fd, to, room, in->origin + offset);
        if (count > 0)
            return (size_t)count;
        in->ended = count == 0;
        if (count < 0 && errno != EINTR && errno != EAGAIN) {
            *reason = errno;
            break;
        }
    }
    return 0;
}

static size_t read_inflated(sl_input *in, uint8_t *to, size_t room, int *reason)
{
    sl_inflater *inflater = in->inflater;
    size_t count;
    while ((count = sl_inflater_take(inflater, to, room)) == 0 && !sl_inflater_damage(inflater)) {
        size_t fed = read_stored(in, sl_inflater_buffer(inflater), SL_INFLATER_BYTES,
                                 sl_inflater_fed(inflater), reason);
        if (fed > 0 || in->ended)
            sl_inflater_feed(inflater, fed);
        if (fed == 0)
            break;
    }
    if (count == 0 && sl_inflater_damage(inflater))
        *reason = EBADMSG;
    return count;
}

/* Adds to the `*filled` bytes at `to`, which start at `position`. False if none came. */
static bool read_more(sl_input *in, uint8_t *to, size_t room, size_t *filled, int *reason)
{
    size_t count = in->inflater ? read_inflated(in, to + *filled, room - *filled, reason)
                                : read_stored(in, to + *filled, room - *filled,
                                              in->position + (int64_t)*filled, reason);
    *filled += count;
    return count > 0;
}

/* Moves the held bytes to the front of a buffer of at least `bytes`. */
static bool make_room(sl_input *in, size_t bytes)
{
    if (in->held_bytes > 0)
        memmove(in->buffer, in->held, in->held_bytes);
    in->held = in->buffer;
    if (bytes > in->buffer_bytes) {
        uint8_t *larger = realloc(in->buffer, bytes);
        if (!larger)
            return false;
        in->held = in->buffer = larger;
        in->buffer_bytes = bytes;
    }
    return true;
}

sl_status sl_input_hold_ahead(sl_input *in, size_t needed, size_t bytes, sl_error *err)
{
    if (in->held_bytes >= bytes)
        return SL_OK;
    size_t room = bytes + READ_AHEAD_BYTES;
    int reason = make_room(in, room) ? 0 : ENOMEM;
    while (!reason && in->held_bytes < bytes) {
        if (!read_more(in, in->buffer, room, &in->held_bytes, &reason))
            break;
    }
    const bool comes_again = in->inflater && sl_inflater_damage(in->inflater);
    return reason && !(comes_again && in->held_bytes >= needed) ? cannot_read(in, reason, err)
                                                                : SL_OK;
}

sl_status sl_input_hold(sl_input *in, size_t bytes, sl_error *err)
{
    return sl_input_hold_ahead(in, bytes, bytes, err);
}

void sl_input_drop(sl_input *in, size_t held_bytes)
{
    if (held_bytes == 0)
        return;
    in->held += held_bytes;
    in->held_bytes -= held_bytes;
    in->position += (int64_t)held_bytes;
}

sl_status sl_input_take(sl_input *in, void *to, size_t frame_bytes, int64_t wanted, int64_t *got,
                        sl_error *err)
{
    size_t room = frame_bytes * (size_t)wanted;
    size_t filled = in->held_bytes < room ? in->held_bytes : room;
    if (filled > 0)
        memcpy(to, in->held, filled);
    if (filled == room) {
        sl_input_drop(in, filled);
        sl_input_has_frame(in);
        *got = wanted;
        return SL_OK;
    }

    int reason = 0;
    do {
        if (filled >= frame_bytes)
            sl_input_has_frame(in);
    } while (filled < room && read_more(in, to, room, &filled, &reason));

    size_t spare = filled % frame_bytes;
    *got = (int64_t)(filled / frame_bytes);
    in->position += (int64_t)(filled - spare);
    in->held_bytes = 0;
    if (spare > 0) {
        if (!make_room(in, spare))
            return cannot_read(in, ENOMEM, err);
        memcpy(in->buffer, (uint8_t *)to + filled - spare, spare);
        in->held_bytes = spare;
    }
    return reason ? cannot_read(in, reason, err) : SL_OK;
}

sl_status sl_input_require(sl_input *in, size_t bytes, sl_error *err)
{
    sl_status status = sl_input_hold(in, bytes, err);
    if (status != SL_OK || in->held_bytes >= bytes)
        return status;
    if (!in->ended)
        return sl_input_stopped(in, err);
    bool empty = in->position == 0 && in->held_bytes == 0;
    return sl_fail(err, in->node, "%s is %s", in->name, empty ? "empty" : "cut short");
}

sl_status sl_input_await(const sl_input *in, sl_error *err)
{
    if (!wait_for_bytes(in))
        return sl_input_stopped(in, err);
    fcntl(in->fd, F_SETFL, fcntl(in->fd, F_GETFL) & ~O_NONBLOCK);
    return SL_OK;
}

sl_status sl_input_pass_bom(sl_input *in, sl_error *err)
{
    static const uint8_t mark[] = {0xef, 0xbb, 0xbf};
    for (size_t i = 0; i < sizeof mark; i++) {
        const sl_status status = sl_input_hold(in, i + 1, err);
        if (status != SL_OK || in->held_bytes <= i || in->held[i] != mark[i])
            return status;
    }
    sl_input_drop(in, sizeof mark);
    return SL_OK;
}

sl_status sl_input_skip(sl_input *in, int64_t bytes, sl_error *err)
{
    if (in->size > 0) {
        in->position += sl_min(bytes, in->size - in->position);
        in->held_bytes = 0;
        in->ended = false;
        return SL_OK;
    }
    while (bytes > 0) {
        if (sl_stopping(in->node))
            return sl_input_stopped(in, err);
        sl_status status = sl_input_hold(in, (size_t)sl_min(bytes, SKIP_BYTES), err);
        if (status != SL_OK)
            return status;
        if (in->held_bytes == 0)
            return in->ended ? SL_OK : sl_input_stopped(in, err);
        int64_t count = sl_min(bytes, (int64_t)in->held_bytes);
        sl_input_drop(in, (size_t)count);
        bytes -= count;
    }
    return SL_OK;
}

sl_status sl_input_finish(sl_input *in, sl_error *err)
{
    if (!in->inflater)
        return SL_OK;
    in->deadline = INFINITY;
    return sl_input_skip(in, INT64_MAX, err);
}
