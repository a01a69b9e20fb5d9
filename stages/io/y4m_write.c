#include "io/y4m.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* By continued fraction, which finds 30000:1001 again. */
sl_frame_rate sl_frame_rate_of(const sl_edge *edge)
{
    double rate = edge->rate > 0 ? fmin(fmax(edge->rate, 1e-9), 1e9) : 25;
    double frames = floor(rate), seconds = 1, old_frames = 1, old_seconds = 0;
    for (double rest = rate; fabs(frames / seconds - rate) > 1e-12 * rate;) {
        rest = 1 / (rest - floor(rest));
        double new_frames = floor(rest) * frames + old_frames;
        double new_seconds = floor(rest) * seconds + old_seconds;
        if (!(new_frames <= INT32_MAX && new_seconds <= INT32_MAX))
            break;
        old_frames = frames;
        old_seconds = seconds;
        frames = new_frames;
        seconds = new_seconds;
    }
    return (sl_frame_rate){(int)frames, (int)seconds};
}

static const sl_subsampling *find_subsampling(const sl_edge *luma, const sl_edge *chroma)
{
    if (chroma->type != luma->type || chroma->shape.rank != 3 || chroma->shape.size[0] != 2)
        return NULL;
    for (const sl_subsampling *sub = sl_subsamplings; sub->name; sub++) {
        if (chroma->shape.size[1] == sl_divide_up(luma->shape.size[0], sub->down) &&
            chroma->shape.size[2] == sl_divide_up(luma->shape.size[1], sub->across))
            return sub;
    }
    return NULL;
}

/* `source` is the edge that best remembers the video that was read. `sub` is NULL for grey. */
static void print_tags(char *to, const sl_edge *source, const sl_subsampling *sub)
{
    char tags[sizeof source->video.tags], *rest;
    memcpy(tags, source->video.tags, sizeof tags);
    const char *siting = "jpeg";
    for (char *tag = strtok_r(tags, " ", &rest); tag; tag = strtok_r(NULL, " ", &rest)) {
        if (strncmp(tag, "C420", 4) == 0)
            siting = tag + 4;
        else if (*tag != 'C')
            to += sprintf(to, " %s", tag);
    }
    int bits = source->video.bits > 8 ? source->video.bits : 16;
    if (source->type == SL_U8)
        sprintf(to, " C%s%s\n", sub ? sub->name : "mono", sub == sl_subsamplings ? siting : "");
    else if (sub)
        sprintf(to, " C%sp%d\n", sub->name, bits);
    else
        sprintf(to, " Cmono%d\n", bits > 12 ? 16 : bits); /* ffmpeg has no mono14 */
}

sl_status sl_y4m_make_header(const sl_writer *writer, sl_y4m_header *header, sl_error *err)
{
    const sl_node *node = writer->node;
    const sl_edge *luma = node->in[0], *chroma = node->inputs > 1 ? node->in[1] : NULL;
    if (luma->type != SL_U8 && luma->type != SL_U16)
        return sl_refuse(err, node, "%s needs u8 or u16, not %s; put 'convert' before it",
                         writer->format, sl_type_name(luma->type));
    if (luma->shape.rank != 2 || luma->axis[1] == SL_AXIS_COLOR)
        return sl_refuse(err, node, "%s needs frames of [height, width], not %s%s", writer->format,
                         sl_edge_describe(luma).text,
                         luma->shape.rank == 3 ? "; put 'gray' before it, or write png" : "");
    const sl_subsampling *sub = chroma ? find_subsampling(luma, chroma) : NULL;
    if (chroma && !sub)
        return sl_refuse(err, node,
                         "the second input, %s, is not the chroma of %s: that has the same type, "
                         "and is [2, height, width] at 4:2:0, 4:2:2, 4:4:4 or 4:1:1",
                         sl_edge_describe(chroma).text, sl_edge_describe(luma).text);
    if (chroma && chroma->video.bits > 8 && luma->video.bits > chroma->video.bits)
        return sl_refuse(err, node,
                         "the picture has %d bits but its chroma %d; put 'convert' with to = u16, "
                         "offset = %g and scale = %g before it",
                         luma->video.bits, chroma->video.bits,
                         0.5 - (1 << (luma->video.bits - chroma->video.bits)) / 2.0,
                         1.0 / (1 << (luma->video.bits - chroma->video.bits)));
    sl_frame_rate rate = sl_frame_rate_of(luma);
    int used = sprintf(header->text, SL_Y4M_MAGIC " W%" PRId64 " H%" PRId64 " F%d:%d",
                       luma->shape.size[1], luma->shape.size[0], rate.frames, rate.seconds);
    print_tags(header->text + used, chroma ? chroma : luma, sub);
    return SL_OK;
}

/* The header gives the chroma's depth, which only its values can show a picture to have too. */
static sl_status check_depth(const sl_work *work, int64_t frame, sl_error *err)
{
    const sl_node *node = work->node;
    const int bits = node->inputs > 1 ? node->in[1]->video.bits : 0;
    if (bits <= 8 || node->in[0]->type != SL_U16 || node->in[0]->video.bits > 0)
        return SL_OK;
    const int64_t count = sl_edge_elements(node->in[0]);
    const uint16_t *luma = (const uint16_t *)work->in[0].data + frame * count;
    uint16_t highest = 0;
    for (int64_t i = 0; i < count; i++)
        highest = luma[i] > highest ? luma[i] : highest;
    if (highest >> bits == 0)
        return SL_OK;
    return sl_fail(
        err, node,
        "the picture reaches %d, but its chroma has %d bits, which end at %d; scale both "
        "alike with 'convert'",
        highest, bits, (1 << bits) - 1);
}

sl_status sl_y4m_write_frames(sl_output *out, const sl_work *work, sl_error *err)
{
    sl_status status = SL_OK;
    for (int64_t frame = 0; status == SL_OK && frame < work->in[0].frames; frame++) {
        if (check_depth(work, frame, err) != SL_OK)
            return err->status;
        int64_t before = out->bytes;
        status = sl_output_write(out, SL_Y4M_MARKER, SL_Y4M_MARKER_BYTES, err);
        for (int i = 0; status == SL_OK && i < work->node->inputs; i++) {
            size_t bytes = sl_edge_bytes(work->node->in[i]);
            const uint8_t *planes = (const uint8_t *)work->in[i].data + (size_t)frame * bytes;
            status = sl_output_write(out, planes, bytes, err);
        }
        if (status != SL_OK)
            sl_output_cut(out, before);
    }
    return status;
}

static sl_status y4m_shape(sl_writer *writer, sl_error *err)
{
    return sl_y4m_make_header(writer, writer->state, err);
}

static sl_status y4m_start(sl_writer *writer, sl_error *err)
{
    const sl_y4m_header *header = writer->state;
    return sl_output_write(&writer->output, header->text, strlen(header->text), err);
}

static sl_status y4m_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    return sl_y4m_write_frames(&writer->output, work, err);
}

const sl_writing sl_y4m_writing = {
    .state_bytes = sizeof(sl_y4m_header),
    .takes_chroma = true,
    .shape = y4m_shape,
    .start = y4m_start,
    .write = y4m_write,
};
