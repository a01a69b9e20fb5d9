/* Bytes from a file or a pipe. Waiting ends when the user stops the run or `latency` is up. */
#ifndef SL_IO_INPUT_H
#define SL_IO_INPUT_H

#include "io/inflater.h"
#include "slipstream/stage.h"

enum { SL_STOP_CHECK_MS = 50 }; /* how often any wait, to read or to write, looks for a stop */

/* Starts zeroed. Offsets count from where the input stood when it was opened. */
typedef struct {
    const sl_node *node;
    const char *name; /* for messages */
    bool is_open;
    int fd;
    bool live;             /* its bytes come once: a pipe, a socket or a character device */
    int64_t origin;        /* of a file */
    int64_t size;          /* of a file; 0 where only reading will tell, as in /proc */
    int64_t position;      /* of the first byte that is not yet taken or dropped */
    bool ended;            /* nothing follows the held bytes */
    sl_inflater *inflater; /* if set, all bytes come through it, and `size` is 0 */

    /* Read but not yet taken: a header being parsed, or the start of a frame. */
    const uint8_t *held;
    size_t held_bytes;
    uint8_t *buffer;
    size_t buffer_bytes;

    double latency_seconds, deadline;
    /* Optional. Called before each wait for a pipe, and so many times a second. */
    void (*before_wait)(void *context);
    void *context;
} sl_input;

/* "-" is standard input. Does not wait for the writer of a FIFO. */
sl_status sl_input_open(sl_input *in, const sl_node *node, const char *path, sl_error *err);
/* Takes over an open descriptor, also on failure. */
sl_status sl_input_adopt(sl_input *in, const sl_node *node, const char *name, int fd,
                         sl_error *err);
/* Before any byte is read: the input is gzip, and stands for what it holds. */
sl_status sl_input_gunzip(sl_input *in, sl_error *err);
void sl_input_close(sl_input *in);

/* Can its bytes be read straight from `fd`, at any offset? */
static inline bool sl_input_is_plain_file(const sl_input *in)
{
    return !in->live && !in->inflater;
}

/* Plain files only, from any thread. Reads exactly `bytes`. */
sl_status sl_input_read_at(const sl_input *in, int64_t offset, void *to, size_t bytes,
                           sl_error *err);

/* Starts a batch, which waits without limit until sl_input_has_frame, and then for the latency. */
void sl_input_start_batch(sl_input *in, double latency_seconds);
void sl_input_has_frame(sl_input *in);
/* How long to wait for more before asking again; 0 or less on a stop, or when time is up. */
double sl_input_patience(const sl_input *in);
/* Sets SL_STOPPED, for a wait that a stop has ended. */
sl_status sl_input_stopped(const sl_input *in, sl_error *err);

/* Waits until `bytes` are held. Fewer are only at the end, on a stop, or when time is up. */
sl_status sl_input_hold(sl_input *in, size_t bytes, sl_error *err);
/* The same, to look ahead: damage in gzip is an error only if it lies in the first `needed`. */
sl_status sl_input_hold_ahead(sl_input *in, size_t needed, size_t bytes, sl_error *err);
void sl_input_drop(sl_input *in, size_t held_bytes);

/* Takes up to `wanted` whole frames, and keeps holding what has come of the next. */
sl_status sl_input_take(sl_input *in, void *to, size_t frame_bytes, int64_t wanted, int64_t *got,
                        sl_error *err);

/* For headers: as sl_input_hold, but too few bytes are an error, or SL_STOPPED. */
sl_status sl_input_require(sl_input *in, size_t bytes, sl_error *err);
/* Waits for the first bytes of a pipe and leaves them there, for a child that will read `fd`. */
sl_status sl_input_await(const sl_input *in, sl_error *err);
/* At the start of text: passes over UTF-8's byte-order mark, if it is there. */
sl_status sl_input_pass_bom(sl_input *in, sl_error *err);
/* Passes over `bytes`, or all that is left. */
sl_status sl_input_skip(sl_input *in, int64_t bytes, sl_error *err);
/* Once all that is wanted has been taken: reads gzip to its end, where the last check lies. */
sl_status sl_input_finish(sl_input *in, sl_error *err);

#endif
