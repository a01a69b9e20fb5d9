/* The ffmpeg program as a child, joined to us by one pipe for frames and one for its log. */
#ifndef SL_IO_FFMPEG_H
#define SL_IO_FFMPEG_H

#include "slipstream/stage.h"

#include <sys/types.h>

/* Starts zeroed. */
typedef struct {
    pid_t pid; /* 0 unless it is running, or has yet to be waited for */
    int log_fd;
    char line[512]; /* of the log, so far */
    size_t line_bytes;
    char last_words[768]; /* its latest errors */
    bool logged_error;

    /* Optional. Is given each line of the log. */
    void (*listen)(void *context, const char *line);
    void *context;
} sl_ffmpeg;

typedef struct {
    const char *path;       /* of the video, for messages */
    const char **arguments; /* after those that every use shares; ends with NULL */
    bool we_write;          /* the frames go to its standard input, or come from its output */
    int other_fd;           /* its other standard stream */
} sl_ffmpeg_job;

/* Gives our end of the pipe for frames in `*fd`. */
sl_status sl_ffmpeg_start(sl_ffmpeg *ffmpeg, const sl_node *node, const sl_ffmpeg_job *job, int *fd,
                          sl_error *err);
/* Takes what it has logged so far. A reader must do so often, or the child will block. */
void sl_ffmpeg_listen(sl_ffmpeg *ffmpeg);
/* Waits for it to end. Unless it succeeded, fails with its last words. */
sl_status sl_ffmpeg_wait(sl_ffmpeg *ffmpeg, const sl_node *node, const char *path, sl_error *err);
void sl_ffmpeg_kill(sl_ffmpeg *ffmpeg);

#endif
