#include "io/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 48 };

/*
 * In a process group of its own the child does not see Ctrl-C, so it finishes what we drain. It
 * must not inherit the signals that we ignore or block. Returns an errno value.
 */
static int spawn(pid_t *pid, const char **arguments, const int streams[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    int reason =
        posix_spawnp(pid, arguments[0], &actions, &attributes, (char **)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return reason;
}

static int spawn_job(sl_ffmpeg *ffmpeg, const sl_ffmpeg_job *job, int frames_fd, int log_fd)
{
    const char *arguments[MOST_ARGUMENTS + 1] = {
        "ffmpeg",   "-nostdin",  "-xerror",
        "-nostats", "-loglevel", ffmpeg->listen ? "repeat+level+info" : "level+error"};
    const char **end = arguments;
    while (*end)
        end++;
    for (const char **argument = job->arguments; *argument && end < arguments + MOST_ARGUMENTS;)
        *end++ = *argument++;
    /* Nobody reads the log while we wait to write, so it must lose lines sooner than block. */
    if (job->we_write)
        fcntl(log_fd, F_SETFL, O_NONBLOCK);
    int streams[] = {job->we_write ? frames_fd : job->other_fd,
                     job->we_write ? job->other_fd : frames_fd, log_fd};
    return spawn(&ffmpeg->pid, arguments, streams);
}

sl_status sl_ffmpeg_start(sl_ffmpeg *ffmpeg, const sl_node *node, const sl_ffmpeg_job *job, int *fd,
                          sl_error *err)
{
    int frames[2] = {-1, -1}, log[2] = {-1, -1};
    int ours = job->we_write, theirs = !job->we_write;
    int reason = pipe2(frames, O_CLOEXEC) || pipe2(log, O_CLOEXEC)
                     ? errno
                     : spawn_job(ffmpeg, job, frames[theirs], log[1]);
    close(frames[theirs]);
    close(log[1]);
    if (reason != 0) {
        ffmpeg->pid = 0;
        close(frames[ours]);
        close(log[0]);
        return sl_fail(err, node,
                       "%s needs the program ffmpeg, which cannot be run: %s; install "
                       "it, or use y4m",
                       job->path, strerror(reason));
    }
    fcntl(log[0], F_SETFL, O_NONBLOCK);
    ffmpeg->log_fd = log[0];
    *fd = frames[ours];
    return SL_OK;
}

static void keep_words(sl_ffmpeg *ffmpeg, const char *line)
{
    char *words = ffmpeg->last_words;
    while (strlen(words) + strlen(line) + sizeof "\n  " > sizeof ffmpeg->last_words) {
        const char *second = strchrnul(words + 1, '\n');
        memmove(words, second, strlen(second) + 1);
    }
    stpcpy(stpcpy(words + strlen(words), "\n  "), line);
}

static void end_line(sl_ffmpeg *ffmpeg)
{
    char *line = ffmpeg->line;
    line[ffmpeg->line_bytes] = '\0';
    ffmpeg->line_bytes = 0;
    if (ffmpeg->listen)
        ffmpeg->listen(ffmpeg->context, line);
    if (!*line || strstr(line, "[info]") || strstr(line, "[warning]"))
        return;
    keep_words(ffmpeg, line);
    ffmpeg->logged_error |= strstr(line, "[error]") || strstr(line, "[fatal]");
}

/* False once the log has ended. */
static bool read_log(sl_ffmpeg *ffmpeg)
{
    char text[4096];
    ssize_t count;
    while ((count = read(ffmpeg->log_fd, text, sizeof text)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (text[i] == '\n' || text[i] == '\r')
                end_line(ffmpeg);
            else if (ffmpeg->line_bytes + 1 < sizeof ffmpeg->line)
                ffmpeg->line[ffmpeg->line_bytes++] = text[i];
        }
    }
    return count < 0 && (errno == EAGAIN || errno == EINTR);
}

void sl_ffmpeg_listen(sl_ffmpeg *ffmpeg)
{
    if (ffmpeg->pid != 0)
        read_log(ffmpeg);
}

/* False if the host program ignores SIGCHLD, which leaves no status. */
static bool reap(sl_ffmpeg *ffmpeg, int *status)
{
    pid_t ended;
    while ((ended = waitpid(ffmpeg->pid, status, 0)) < 0 && errno == EINTR)
        continue;
    close(ffmpeg->log_fd);
    ffmpeg->pid = 0;
    return ended > 0;
}

sl_status sl_ffmpeg_wait(sl_ffmpeg *ffmpeg, const sl_node *node, const char *path, sl_error *err)
{
    if (ffmpeg->pid == 0)
        return SL_OK;
    while (read_log(ffmpeg))
        poll(&(struct pollfd){.fd = ffmpeg->log_fd, .events = POLLIN}, 1, -1);
    end_line(ffmpeg);
    int status = 0;
    if (!reap(ffmpeg, &status))
        sl_warn(node,
                "cannot tell whether ffmpeg finished %s, since this program ignores SIGCHLD or "
                "waits for every child",
                path);
    if (WIFSIGNALED(status))
        return sl_fail(err, node, "ffmpeg died on %s: %s%s", path, strsignal(WTERMSIG(status)),
                       ffmpeg->last_words);
    if (WEXITSTATUS(status) != 0)
        return sl_fail(err, node, "ffmpeg failed on %s, with status %d%s", path,
                       WEXITSTATUS(status), ffmpeg->last_words);
    if (ffmpeg->logged_error) /* its status is 0 even for a file that is cut short */
        return sl_fail(err, node, "ffmpeg met errors in %s%s", path, ffmpeg->last_words);
    return SL_OK;
}

void sl_ffmpeg_kill(sl_ffmpeg *ffmpeg)
{
    if (ffmpeg->pid != 0) {
        kill(-ffmpeg->pid, SIGKILL);
        reap(ffmpeg, NULL);
    }
}
