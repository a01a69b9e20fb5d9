/* Writes video that ffmpeg encodes, with the container's usual codec, from Y4M or RGB frames. */
#include "io/ffmpeg.h"
#include "io/sequence.h"
#include "io/y4m.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    sl_ffmpeg ffmpeg;
    sl_output feed;
    bool is_rgb;
    sl_y4m_header header; /* empty for RGB */
} video_writer;

static const char *muxer_for(const char *format)
{
    static const char *const renamed[][2] = {
        {"mkv", "matroska"}, {"m4v", "mp4"}, {"mpg", "mpeg"}, {"ts", "mpegts"}, {"ogv", "ogg"},
    };
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++) {
        if (strcmp(format, renamed[i][0]) == 0)
            return renamed[i][1];
    }
    return format;
}

static sl_status video_shape(sl_writer *writer, sl_error *err)
{
    video_writer *video = writer->state;
    const sl_edge *edge = writer->node->in[0];
    video->is_rgb = writer->node->inputs == 1 && edge->type == SL_U8 && edge->shape.rank == 3 &&
                    edge->shape.size[2] == 3;
    return video->is_rgb ? SL_OK : sl_y4m_make_header(writer, &video->header, err);
}

#define ADD(end, ...) add(end, (const char *[]){__VA_ARGS__, NULL})

static const char **add(const char **end, const char **arguments)
{
    while ((*end = *arguments++))
        end++;
    return end;
}

/* Few players show grey or RGB video, so it becomes 4:2:0, or 4:4:4 if a side is odd. */
static const char **add_conversion(const char **end, const sl_writer *writer)
{
    const sl_edge *edge = writer->node->in[0];
    if (writer->node->inputs > 1 || edge->type != SL_U8)
        return end;
    if (edge->shape.rank == 2)
        end = ADD(end, "-vf", "scale=in_range=pc:out_range=pc"); /* grey is Y, unscaled */
    bool is_odd = (edge->shape.size[0] | edge->shape.size[1]) & 1;
    return ADD(end, "-pix_fmt", is_odd ? "yuv444p" : "yuv420p");
}

/* MPEG has only certain rates, and there one such as 29.97 stands for 30000/1001. */
static sl_frame_rate rate_for(sl_edge edge, const char *muxer)
{
    if (strstr(muxer, "mpeg") && edge.rate > 1 && fabs(remainder(edge.rate * 1.001, 1)) < 1e-3)
        edge.rate = rint(edge.rate * 1.001) / 1.001;
    return sl_frame_rate_of(&edge);
}

/* ffmpeg leaves the file alone until it has been fed. */
static sl_status video_open(sl_writer *writer, sl_error *err)
{
    video_writer *video = writer->state;
    const sl_edge *edge = writer->node->in[0];
    const char *arguments[40], **end = arguments, *muxer = muxer_for(writer->format);
    char size[48], rate[32];
    sl_frame_rate fraction = rate_for(*edge, muxer);
    snprintf(size, sizeof size, "%" PRId64 "x%" PRId64, edge->shape.size[1], edge->shape.size[0]);
    snprintf(rate, sizeof rate, "%d/%d", fraction.frames, fraction.seconds);
    if (video->is_rgb)
        end = ADD(end, "-f", "rawvideo", "-pix_fmt", "rgb24", "-video_size", size);
    else
        end = ADD(end, "-f", "yuv4mpegpipe");
    /* Left to itself ffmpeg rounds the rate to a usual one, and then to one that the codec has. */
    end = ADD(end, "-r", rate, "-i", "pipe:0", "-fps_mode", "passthrough", "-force_fps");
    end = add_conversion(end, writer);

    sl_path url;
    snprintf(url.text, sizeof url.text, "file:%s", writer->path);
    bool by_name = writer->output.is_named_file;
    if (!by_name && (strcmp(muxer, "mp4") == 0 || strcmp(muxer, "mov") == 0))
        end = ADD(end, "-movflags", "frag_keyframe+empty_moov"); /* needs no seeking */
    if (strcmp(muxer, "ogg") == 0)
        end = ADD(end, "-q:v", "7"); /* at a fixed bit rate, Theora leaves frames out */
    ADD(end, "-f", muxer, "-y", by_name ? url.text : "pipe:1");

    sl_ffmpeg_job job = {.path = writer->output.name,
                         .arguments = arguments,
                         .we_write = true,
                         .other_fd = writer->output.fd};
    int fd;
    if (sl_ffmpeg_start(&video->ffmpeg, writer->node, &job, &fd, err) != SL_OK)
        return err->status;
    sl_output_adopt(&video->feed, writer->node, "to ffmpeg", fd);
    return SL_OK;
}

static sl_status video_finish(sl_writer *writer, sl_error *err)
{
    video_writer *video = writer->state;
    if (!writer->output.begun)
        return sl_writer_got_nothing(writer, "a video cannot be empty", err);
    sl_output_abandon(&video->feed);
    sl_error failure = {0};
    if (sl_ffmpeg_wait(&video->ffmpeg, writer->node, writer->output.name, &failure) == SL_OK)
        return SL_OK;
    struct pollfd output = {.fd = writer->output.fd};
    bool reader_left = poll(&output, 1, 0) > 0;
    return sl_error_set(err, reader_left ? SL_CLOSED : SL_FAILED, NULL, "%s", failure.message);
}

/* A write to ffmpeg fails only if it has ended, and it knows why. */
static sl_status fed(sl_writer *writer, sl_status status, sl_error *err)
{
    if (status == SL_OK)
        return SL_OK;
    video_finish(writer, err);
    return sl_fail(err, writer->node, "ffmpeg ended before %s was finished", writer->output.name);
}

static sl_status begin(sl_writer *writer, sl_error *err)
{
    video_writer *video = writer->state;
    if (sl_output_begin(&writer->output, err) != SL_OK)
        return err->status;
    const char *header = video->header.text;
    return fed(writer, sl_output_write(&video->feed, header, strlen(header), &(sl_error){0}), err);
}

static sl_status video_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    video_writer *video = writer->state;
    if (!writer->output.begun && begin(writer, err) != SL_OK)
        return err->status;
    sl_error broken = {0};
    if (video->is_rgb)
        sl_output_write_items(&video->feed, work->in[0].data, sl_edge_bytes(writer->node->in[0]),
                              work->in[0].frames, &broken);
    else
        sl_y4m_write_frames(&video->feed, work, &broken);
    sl_ffmpeg_listen(&video->ffmpeg);
    if (broken.status == SL_FAILED) /* ffmpeg is not the cause */
        return sl_fail(err, NULL, "%s", broken.message);
    return fed(writer, broken.status, err);
}

static void video_destroy(sl_writer *writer)
{
    video_writer *video = writer->state;
    sl_ffmpeg_kill(&video->ffmpeg);
    sl_output_abandon(&video->feed);
}

const sl_writing sl_ffmpeg_writing = {
    .state_bytes = sizeof(video_writer),
    .takes_chroma = true,
    .shape = video_shape,
    .open = video_open,
    .write = video_write,
    .finish = video_finish,
    .destroy = video_destroy,
};
