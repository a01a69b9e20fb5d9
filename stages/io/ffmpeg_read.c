/*
 * Reads video that ffmpeg decodes to Y4M, or to bare RGB. Neither can change its frame size, so
 * ffmpeg would scale such frames without a word. Its filter `showinfo` logs each frame's size
 * before the frame is sent, and that is how we notice.
 */
#include "io/ffmpeg.h"
#include "io/sequence.h"
#include "io/y4m.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* All that Y4M can hold. ffmpeg takes the nearest, so planar YUV and grey pass unchanged. */
static const char filters[] =
    "showinfo=checksum=0,format=gray|gray9le|gray10le|gray12le|gray16le|yuv411p|"
    "yuv420p|yuvj420p|yuv420p9le|yuv420p10le|yuv420p12le|yuv420p14le|yuv420p16le|"
    "yuv422p|yuvj422p|yuv422p9le|yuv422p10le|yuv422p12le|yuv422p14le|yuv422p16le|"
    "yuv444p|yuvj444p|yuv444p9le|yuv444p10le|yuv444p12le|yuv444p14le|yuv444p16le";
static const char rgb_filters[] = "showinfo=checksum=0,format=rgb24";

enum { MOST_SOURCE_ARGUMENTS = 8 };

typedef struct {
    long height, width;
} frame_size;

typedef struct {
    sl_ffmpeg ffmpeg;
    double duration_seconds, rate;
    frame_size first_size, new_size; /* the second is zero until the size changes */
    int64_t frames_of_first_size, frames_before_error;
} video_reader;

static void note_duration(video_reader *video, const char *text)
{
    double seconds = 0;
    for (int part = 0; part < 3 && *text; part++) { /* 00:01:30.25 */
        char *end;
        seconds = 60 * seconds + strtod(text, &end);
        text = end + (*end == ':');
    }
    video->duration_seconds = seconds > 0 && seconds < 1e9 ? seconds : 0;
}

static void note_line(void *context, const char *line)
{
    static const char duration[] = "[info]   Duration: ";
    video_reader *video = context;
    if (!video->ffmpeg.logged_error)
        video->frames_before_error = video->frames_of_first_size;
    if (strstr(line, duration) == line)
        note_duration(video, line + strlen(duration));
    if (strstr(line, "[Parsed_showinfo") != line)
        return;
    const char *size = strstr(line, " s:"), *rate = strstr(line, "frame_rate: ");
    if (rate && strstr(line, "] config in "))
        video->rate = sl_parse_frame_rate(rate + strlen("frame_rate: "));
    if (!strstr(line, "] n:") || !size || video->new_size.width != 0)
        return;
    char *end;
    frame_size seen = {.width = strtol(size + 3, &end, 10)};
    seen.height = strtol(end + (*end == 'x'), NULL, 10);
    if (video->frames_of_first_size == 0)
        video->first_size = seen;
    if (seen.height == video->first_size.height && seen.width == video->first_size.width)
        video->frames_of_first_size++;
    else
        video->new_size = seen;
}

static void listen_to_ffmpeg(void *ffmpeg)
{
    sl_ffmpeg_listen(ffmpeg);
}

/* Hands the input to ffmpeg, and reads from ffmpeg in its place. `source` ends with NULL. */
static sl_status start_ffmpeg(sl_reader *reader, const char *const *source, sl_error *err)
{
    video_reader *video = reader->state;
    sl_input *in = &reader->input;
    const char *name = in->name;

    /* `setts` numbers the frames: -xerror would refuse the times of a video of varying rate. */
    const bool rgb = reader->options->rgb;
    const char *output[] = {"-map",      "0:V:0",       "-vf",    rgb ? rgb_filters : filters,
                            "-fps_mode", "passthrough", "-bsf:v", "setts=ts=N",
                            "-strict",   "-1",          "-f",     rgb ? "rawvideo" : "yuv4mpegpipe",
                            "pipe:1",    NULL};
    const char *arguments[MOST_SOURCE_ARGUMENTS + sizeof output / sizeof *output];
    const char **end = arguments;
    while (*source)
        *end++ = *source++;
    memcpy(end, output, sizeof output);
    sl_ffmpeg_job job = {.path = name, .arguments = arguments, .other_fd = in->fd};
    video->ffmpeg = (sl_ffmpeg){.listen = note_line, .context = video};
    int fd;
    if (sl_ffmpeg_start(&video->ffmpeg, reader->node, &job, &fd, err) != SL_OK)
        return err->status;
    sl_input_close(in);
    sl_status status = sl_input_adopt(in, reader->node, name, fd, err);
    in->before_wait = listen_to_ffmpeg;
    in->context = &video->ffmpeg;
    return status;
}

static sl_status describe_rgb(sl_reader *reader, sl_error *err)
{
    const video_reader *video = reader->state;
    const frame_size size = video->first_size;
    if (size.height < 1 || size.width < 1)
        return sl_fail(err, reader->node, "ffmpeg did not log the size of %s", reader->input.name);
    reader->out[0] = (sl_edge){.type = SL_U8,
                               .shape = {3, {size.height, size.width, 3}},
                               .axis = {SL_AXIS_Y, SL_AXIS_X, SL_AXIS_COLOR},
                               .rate = video->rate};
    return sl_reader_check_size(&reader->input, &reader->out[0], err);
}

static sl_status read_rgb(sl_reader *reader, sl_read *request, sl_error *err)
{
    sl_input *in = &reader->input;
    const sl_status status = sl_input_take(in, request->out[0], sl_edge_bytes(&reader->out[0]),
                                           request->wanted, &request->got, err);
    request->ended = in->ended && request->got < request->wanted;
    return status;
}

static sl_status open_through_ffmpeg(sl_reader *reader, const char *const *source, sl_error *err)
{
    video_reader *video = reader->state;
    sl_input *in = &reader->input;
    if (start_ffmpeg(reader, source, err) != SL_OK || sl_input_hold(in, 1, err) != SL_OK)
        return err->status;
    if (in->ended) {
        sl_ffmpeg_wait(&video->ffmpeg, reader->node, in->name, err);
        return sl_fail(err, reader->node, "ffmpeg found no frames in %s", in->name);
    }
    sl_ffmpeg_listen(&video->ffmpeg);
    if ((reader->options->rgb ? describe_rgb : sl_y4m_read_header)(reader, err) != SL_OK)
        return err->status;
    reader->source.frames = (int64_t)(video->duration_seconds * reader->out[0].rate);
    return SL_OK;
}

static sl_status video_open(sl_reader *reader, sl_error *err)
{
    const sl_input *in = &reader->input;
    bool is_piped = in->live || strcmp(reader->path, "-") == 0;
    if (in->inflater)
        return sl_refuse(err, reader->node, "ffmpeg cannot read %s through gzip; unpack it first",
                         in->name);
    if (in->live && sl_input_await(in, err) != SL_OK)
        return err->status;
    sl_path url;
    snprintf(url.text, sizeof url.text, "file:%s", is_piped ? "/dev/stdin" : reader->path);
    return open_through_ffmpeg(reader, (const char *[]){"-i", in->live ? "pipe:0" : url.text, NULL},
                               err);
}

/* `shape` and `rate` are what to ask the camera for. It may give the nearest that it has. */
static sl_status camera_open(sl_reader *reader, sl_error *err)
{
    const sl_read_options *o = reader->options;
    const char *device = reader->path + strlen(SL_CAMERA_PREFIX);
    if (*device != '/')
        return sl_refuse_option(err, reader->node, "path",
                                "a camera needs the whole path of its device, as in "
                                "v4l2:/dev/video0");
    if (o->skip || (o->shape.rank != 0 && o->shape.rank != 2))
        return sl_refuse_option(err, reader->node, o->skip ? "skip" : "shape",
                                "a camera takes no 'skip', and a 'shape' such as 720x1280");
    char size[48], rate[32];
    snprintf(size, sizeof size, "%" PRId64 "x%" PRId64, o->shape.size[1], o->shape.size[0]);
    snprintf(rate, sizeof rate, "%.9g", o->rate);
    const char *source[MOST_SOURCE_ARGUMENTS + 1] = {"-f", "v4l2"}, **end = source + 2;
    if (o->shape.rank > 0) {
        *end++ = "-video_size";
        *end++ = size;
    }
    if (o->rate > 0) {
        *end++ = "-framerate";
        *end++ = rate;
    }
    *end++ = "-i";
    *end = device;

    reader->source.live = true;
    if (sl_input_open(&reader->input, reader->node, "/dev/null", err) != SL_OK)
        return err->status;
    reader->input.name = reader->path;
    return open_through_ffmpeg(reader, source, err);
}

static sl_status video_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    video_reader *video = reader->state;
    sl_input *in = &reader->input;
    if (!reader->source.live)
        sl_input_start_batch(in, INFINITY);
    sl_status status = (reader->options->rgb ? read_rgb : sl_y4m_read_frames)(reader, request, err);
    sl_ffmpeg_listen(&video->ffmpeg);

    int64_t good = video->frames_of_first_size;
    if (video->new_size.width != 0 && request->first + request->got > good) {
        request->got = sl_max(good - request->first, 0);
        return sl_fail(err, reader->node,
                       "frame %" PRId64 " of %s is [%ld, %ld], but those before it are [%ld, %ld]",
                       good, in->name, video->new_size.height, video->new_size.width,
                       video->first_size.height, video->first_size.width);
    }
    /* Only a warning: ffmpeg decodes some frames ahead, so the damage may lie after the part. */
    const int64_t end = request->first + request->got;
    if (end - reader->span.first == reader->span.frames && video->ffmpeg.logged_error &&
        video->frames_before_error < end && !reader->repeated)
        sl_warn(reader->node, "ffmpeg met errors in %s, so frames may be wrong%s", in->name,
                video->ffmpeg.last_words);
    if (status == SL_OK && request->ended)
        status = sl_ffmpeg_wait(&video->ffmpeg, reader->node, in->name, err);
    if (status == SL_OK && request->ended && in->held_bytes > 0)
        return sl_fail(err, reader->node, "ffmpeg stopped in the middle of a frame of %s%s",
                       in->name, video->ffmpeg.last_words);
    return status;
}

static void video_close(sl_reader *reader)
{
    sl_ffmpeg_kill(&((video_reader *)reader->state)->ffmpeg);
}

const sl_reading sl_ffmpeg_reading = {
    .state_bytes = sizeof(video_reader),
    .open = video_open,
    .read = video_read,
    .close = video_close,
};

const sl_reading sl_camera_reading = {
    .state_bytes = sizeof(video_reader),
    .opens_input = true,
    .headerless = true,
    .open = camera_open,
    .read = video_read,
    .close = video_close,
};
