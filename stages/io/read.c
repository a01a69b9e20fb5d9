/* The `read` stage: its options, and what is the same for every format. */
#include "io/format.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    sl_read_options file;
    const char *format_name;
    double rate, center;
    int64_t repeat;
    int preload;

    sl_format format;
    sl_reader reader;
    int64_t position; /* frames given in this pass, unless seekable */
} read_options;

static const sl_option read_option_table[] = {
    {.name = "path",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(read_options, file.path),
     .help = "a file, a glob of pictures, or - for standard input; -i sets it"},
    {.name = "format",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(read_options, format_name),
     .help = "in place of the path's extension; the name of a type reads any file as raw values"},
    {.name = "shape",
     .type = SL_OPTION_SHAPE,
     .offset = offsetof(read_options, file.shape),
     .help = "of a raw frame; without it, each value is a frame"},
    {.name = "rate",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(read_options, rate),
     .help = "frames a second, in place of what the file or its name says"},
    {.name = "center",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(read_options, center),
     .help = "the frequency that the receiver was tuned to, in Hz"},
    {.name = "skip",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, file.skip),
     .preset = "0",
     .most = 0x1p62,
     .help = "bytes to pass over at the start of a raw file"},
    {.name = "channel",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, file.channel),
     .most = 65535,
     .words = (const char *const[]){"mix", NULL},
     .help = "of audio: the one to keep, from 0, or the mean of all; other formats ignore it"},
    {.name = "repeat",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, repeat),
     .preset = "1",
     .least = 1,
     .most = 0x1p62,
     .words = (const char *const[]){"forever", NULL},
     .help = "how many times to go through the input; forever lasts as long as the other sources"},
    {.name = "preload",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(read_options, preload),
     .preset = "no",
     .words = (const char *const[]){"no", "host", "device", NULL},
     .help = "holds the whole input in pinned or device memory before the clock starts"},
    {0},
};

static sl_status open_reader(sl_node *node, bool repeated, sl_error *err)
{
    read_options *o = node->options;
    const sl_reading *reading = o->format.reading;
    sl_reader *reader = &o->reader;
    *reader = (sl_reader){.node = node,
                          .options = &o->file,
                          .format = o->format.name,
                          .repeated = repeated,
                          .state = calloc(1, reading->state_bytes),
                          .ports = 1};
    if (!reader->state)
        return sl_fail(err, node, "out of memory");
    if (!reading->opens_input) {
        sl_status status = sl_input_open(&reader->input, node, o->file.path, err);
        if (status != SL_OK)
            return status;
        reader->source.live = reader->input.live;
    }
    return reading->open(reader, err);
}

static void read_destroy(sl_node *node)
{
    read_options *o = node->options;
    if (o->reader.state && o->format.reading->close)
        o->format.reading->close(&o->reader);
    sl_input_close(&o->reader.input);
    free(o->reader.state);
    o->reader.state = NULL;
}

static sl_status check_options(const sl_node *node, sl_error *err)
{
    const read_options *o = node->options;
    if (sl_option_given(node, "rate") && !(o->rate > 0))
        return sl_refuse_option(err, node, "rate", "'rate' must be above 0");
    const char *key = sl_option_given(node, "shape") ? "shape" : o->file.skip ? "skip" : NULL;
    if (key && !o->format.reading->headerless)
        return sl_refuse_option(err, node, key,
                                "'%s' is for raw formats; %s describes its own frames", key,
                                o->format.name);
    return SL_OK;
}

static sl_status read_shape(sl_node *node, sl_error *err)
{
    read_options *o = node->options;
    const char *path = o->file.path;
    if (!path || !*path)
        return sl_refuse(err, node, "has no input: set 'path', or give -i %s=FILE", node->name);
    sl_status status = sl_format_find(node, o->format_name, path, SL_FILE_READ, &o->format, err);
    if (status == SL_OK)
        status = check_options(node, err);
    if (status == SL_OK && !o->format.reading->opens_input)
        status = sl_claim_file(node, path, SL_FILE_READ, err);
    if (status == SL_OK)
        status = open_reader(node, false, err);
    if (status != SL_OK)
        return status;

    node->outputs = o->reader.ports;
    for (int port = 0; port < node->outputs; port++) {
        node->out[port] = o->reader.out[port];
        if (sl_option_given(node, "rate"))
            node->out[port].rate = o->rate;
        if (sl_option_given(node, "center"))
            node->out[port].center = o->center;
    }
    node->source = o->reader.source;
    node->source.repeat = o->repeat;
    node->source.preload = (sl_preload)o->preload;
    return SL_OK;
}

static sl_status start_again(sl_node *node, sl_error *err)
{
    read_options *o = node->options;
    read_destroy(node);
    sl_status status = open_reader(node, true, err);
    for (int port = 0; status == SL_OK && port < node->outputs; port++) {
        if (strcmp(sl_edge_describe(&o->reader.out[port]).text,
                   sl_edge_describe(&node->out[port]).text) != 0)
            return sl_fail(err, node, "%s changed while it was being read", o->file.path);
    }
    return status;
}

static sl_status read_frames(const sl_node *node, sl_read *request, sl_error *err)
{
    read_options *o = node->options;
    const sl_reading *reading = o->format.reading;
    request->got = 0;
    request->ended = false;
    if (node->source.seekable)
        return reading->read(&o->reader, request, err);

    if (request->first == 0 && o->position > 0 && start_again(o->reader.node, err) != SL_OK)
        return err->status;
    sl_input_start_batch(&o->reader.input, request->latency_seconds);
    sl_status status = reading->read(&o->reader, request, err);
    o->position = request->first + request->got;
    return status;
}

const sl_stage sl_stage_read = {
    .name = "read",
    .help = "Reads frames from a file or a pipe. The extension gives the format: the name of any "
            "type for raw little-endian values, npy, wav and other audio, y4m and other video, or "
            "png. A raw file named like x_433.92M_250k.cu8 also gives its centre and rate.",
    .equals = "numpy.fromfile, numpy.load, soundfile.read or PIL.Image.open",
    .example = "[read]\npath = capture.cu8\nrate = 2.4M\n\n[convert]\n\n"
               "[write]\npath = capture.npy\n",
    .role = SL_SOURCE,
    .outputs =
        (const sl_port[]){
            {.name = "frames", .help = "the samples, arrays or pictures; of video, the Y plane"},
            {.name = "chroma", .help = "colour video only: U and V, as [2, height, width]"},
            {0},
        },
    .options = read_option_table,
    .options_bytes = sizeof(read_options),
    .shape = read_shape,
    .destroy = read_destroy,
    .read = read_frames,
};
