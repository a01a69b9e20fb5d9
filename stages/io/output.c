#include "io/output.h"

#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16 };

static sl_status cannot_write(const sl_output *out, int reason, sl_error *err)
{
    return sl_error_set(err, reason == EPIPE ? SL_CLOSED : SL_FAILED, out->node,
                        "cannot write %s: %s", out->name, strerror(reason));
}

void sl_output_adopt(sl_output *out, const sl_node *node, const char *name, int fd)
{
    *out = (sl_output){.node = node, .name = name, .fd = fd, .is_open = fd >= 0};
    if (fd < 0)
        return;
    out->origin = lseek(fd, 0, SEEK_CUR);
    out->patchable = out->origin >= 0 && !(fcntl(fd, F_GETFL) & O_APPEND) && !isatty(fd);
}

static bool is_fifo(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISFIFO(file.st_mode);
}

/* Waits for the reader of a FIFO; on a stop, fails with EINTR. */
static int open_for_writing(const sl_node *node, const char *path)
{
    for (;;) {
        int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
        if (fd >= 0)
            fcntl(fd, F_SETFL, 0);
        if (fd >= 0 || errno != ENXIO || !is_fifo(path))
            return fd;
        if (sl_stopping(node)) {
            errno = EINTR;
            return -1;
        }
        poll(NULL, 0, SL_STOP_CHECK_MS);
    }
}

sl_status sl_output_open(sl_output *out, const sl_node *node, const char *path, sl_error *err)
{
    if (strcmp(path, "-") == 0) {
        sl_output_adopt(out, node, "standard output", fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
        return out->is_open ? SL_OK : cannot_write(out, errno, err);
    }
    struct stat file;
    bool existed = lstat(path, &file) == 0;
    sl_output_adopt(out, node, path, open_for_writing(node, path));
    if (!out->is_open && errno == EINTR)
        return sl_error_set(err, SL_STOPPED, node, "stopped while waiting for a reader of %s",
                            path);
    if (!out->is_open || fstat(out->fd, &file) != 0)
        return cannot_write(out, errno, err);
    out->is_named_file = S_ISREG(file.st_mode);
    out->created = !existed;
    return SL_OK;
}

sl_status sl_output_open_temporary(sl_output *out, const sl_node *node, sl_error *err)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = P_tmpdir;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/slipstream-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return sl_fail(err, node, "cannot make a temporary file in %s: %s; set TMPDIR", folder,
                       strerror(errno));
    unlink(path);
    sl_output_adopt(out, node, "a temporary file in $TMPDIR", fd);
    return SL_OK;
}

sl_status sl_output_begin(sl_output *out, sl_error *err)
{
    if (!out->begun && out->is_named_file && !out->created && ftruncate(out->fd, 0) != 0)
        return cannot_write(out, errno, err);
    out->begun = true;
    return SL_OK;
}

sl_status sl_output_write(sl_output *out, const void *data, size_t bytes, sl_error *err)
{
    sl_status status = sl_output_begin(out, err);
    for (size_t done = 0; status == SL_OK && done < bytes;) {
        ssize_t count = write(out->fd, (const uint8_t *)data + done, bytes - done);
        if (count >= 0) {
            done += (size_t)count;
            out->bytes += count;
        } else if (errno == EAGAIN) { /* whoever gave us standard output made it non-blocking */
            poll(&(struct pollfd){.fd = out->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            status = cannot_write(out, errno, err);
        }
    }
    return status;
}

sl_status sl_output_write_items(sl_output *out, const void *items, size_t item_bytes, int64_t count,
                                sl_error *err)
{
    int64_t before = out->bytes;
    sl_status status = sl_output_write(out, items, item_bytes * (size_t)count, err);
    if (status != SL_OK && item_bytes > 0)
        sl_output_cut(out, out->bytes - (out->bytes - before) % (int64_t)item_bytes);
    return status;
}

sl_status sl_output_patch(sl_output *out, int64_t offset, const void *data, size_t bytes,
                          sl_error *err)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pwrite(out->fd, (const uint8_t *)data + done, bytes - done,
                               out->origin + offset + (off_t)done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return cannot_write(out, errno, err);
    }
    return SL_OK;
}

sl_status sl_output_copy(sl_output *out, const sl_output *temporary, sl_error *err)
{
    uint8_t piece[COPY_BYTES];
    sl_status status = SL_OK;
    for (int64_t done = 0; status == SL_OK && done < temporary->bytes;) {
        ssize_t count = pread(temporary->fd, piece, sizeof piece, done);
        if (count <= 0)
            return sl_fail(err, out->node, "cannot read back %s: %s", temporary->name,
                           strerror(count < 0 ? errno : EIO));
        status = sl_output_write(out, piece, (size_t)count, err);
        done += count;
    }
    return status;
}

void sl_output_cut(sl_output *out, int64_t bytes)
{
    if (out->patchable && ftruncate(out->fd, out->origin + bytes) == 0) {
        lseek(out->fd, out->origin + bytes, SEEK_SET);
        out->bytes = bytes;
    }
}

void sl_output_remove(const sl_output *out)
{
    struct stat file;
    if (!out->is_named_file || !out->begun || lstat(out->name, &file) != 0)
        return;
    if (S_ISLNK(file.st_mode))
        (void)!truncate(out->name, 0);
    else
        unlink(out->name);
}

sl_status sl_output_close(sl_output *out, sl_error *err)
{
    bool failed = out->is_open && close(out->fd) != 0 && errno != EINTR;
    out->is_open = false;
    return failed ? cannot_write(out, errno, err) : SL_OK;
}

void sl_output_abandon(sl_output *out)
{
    if (out->is_open)
        close(out->fd);
    if (out->created && !out->begun)
        unlink(out->name);
    *out = (sl_output){0};
}
