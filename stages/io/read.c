/* The `read` stage: its options, and what is the same for every format. */
#include "io/file_set.h"
#include "io/sequence.h"
#include "io/span.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    sl_read_options each;
    const char *path;
    double center;
    int64_t repeat;
    int preload, overrun;
    bool pace;

    sl_file_set files;      /* if a sink wants an output for each */
    sl_reader reader;       /* of many files that can seek, none stays open */
    int64_t file, position; /* where it stands, unless seekable */
    sl_path found;          /* the reader's path, for the next pass */
    bool has_warned[SL_WARNING_KINDS];
} read_options;

static const sl_option read_option_table[] = {
    {.name = "path",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(read_options, path),
     .help = "a file, - for standard input, udp://HOST:PORT, zmq+tcp://HOST:PORT, a camera as "
             "v4l2:DEVICE, or a glob: of pictures, or of any files if the output "
             "path has {name}; -i sets it"},
    {.name = "format",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(read_options, each.format),
     .help = "in place of the path's extension; the name of a type reads any file as raw values"},
    {.name = "gunzip",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(read_options, each.gunzip),
     .preset = "auto",
     .words = (const char *const[]){"auto", "yes", "no", NULL},
     .help = "whether the input is gzip, to be unpacked; auto: if its name ends in .gz"},
    {.name = "shape",
     .type = SL_OPTION_SHAPE,
     .offset = offsetof(read_options, each.shape),
     .help = "of a raw frame; without it, each value is a frame. Of a camera, the size to ask for"},
    {.name = "rate",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(read_options, each.rate),
     .help = "frames a second, in place of what the file or its name says"},
    {.name = "center",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(read_options, center),
     .help = "the frequency that the receiver was tuned to, in Hz"},
    {.name = "skip",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, each.skip),
     .preset = "0",
     .most = 0x1p62,
     .help = "bytes to pass over at the start of a raw file"},
    {.name = "start",
     .type = SL_OPTION_SECONDS,
     .offset = offsetof(read_options, each.start),
     .preset = "0",
     .most = 1e15,
     .help = "the time of the first frame to keep; needs a rate"},
    {.name = "duration",
     .type = SL_OPTION_SECONDS,
     .offset = offsetof(read_options, each.duration),
     .most = 1e15,
     .help = "how much to keep from there; without it, all"},
    {.name = "channel",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, each.channel),
     .most = 65535,
     .words = (const char *const[]){"mix", "iq", NULL},
     .help = "of audio: the one to keep, from 0; the mean of all; or left and right as I and Q. "
             "Other formats ignore it"},
    {.name = "rgb",
     .type = SL_OPTION_SWITCH,
     .offset = offsetof(read_options, each.rgb),
     .preset = "no",
     .help = "of video: u8 [height, width, 3] in place of its planes; other formats ignore it"},
    {.name = "columns",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(read_options, each.csv.columns),
     .help = "of CSV: those to keep, by name or by number from 0; without it, all but a first one "
             "called 'frame'"},
    {.name = "header",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(read_options, each.csv.header),
     .preset = "auto",
     .most = 0x1p62,
     .words = (const char *const[]){"auto", NULL},
     .help = "of CSV: the line, from 1, that the numbers follow; 0 if they start at once"},
    {.name = "decimal",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(read_options, each.csv.decimal),
     .preset = "auto",
     .words = (const char *const[]){"auto", "point", "comma", NULL},
     .help = "of CSV: the decimal mark"},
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
    {.name = "pace",
     .type = SL_OPTION_SWITCH,
     .offset = offsetof(read_options, pace),
     .preset = "no",
     .help = "replays the input at its own rate, as if it were live"},
    {.name = "overrun",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(read_options, overrun),
     .preset = "block",
     .words = (const char *const[]){"block", "drop", NULL},
     .help = "when the run falls behind a live or paced input: make it wait, or drop whole frames, "
             "which are counted, and keep the numbers of the later ones"},
    {.name = "socket",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(read_options, each.socket.pattern),
     .preset = "pull",
     .words = (const char *const[]){"pull", "sub", "req", NULL},
     .help = "the kind of ZeroMQ socket"},
    {.name = "bind",
     .type = SL_OPTION_SWITCH,
     .offset = offsetof(read_options, each.socket.binds),
     .preset = "no",
     .help = "whether a ZeroMQ socket listens at its address; otherwise it connects to it"},
    {0},
};

static void read_destroy(sl_node *node)
{
    read_options *o = node->options;
    sl_reader_close(&o->reader);
    sl_file_set_release(&o->files);
}

bool sl_is_first_warning(const sl_node *node, sl_warning_kind kind)
{
    read_options *o = node->options;
    return !__atomic_exchange_n(&o->has_warned[kind], true, __ATOMIC_RELAXED);
}

static bool has_many_files(const read_options *o)
{
    return o->files.found.gl_pathc > 1;
}

/* An option in use that makes no sense for each of many files, or NULL. */
static const char *option_for_one_stream(const read_options *o)
{
    if (o->repeat != 1)
        return "repeat";
    if (o->preload != SL_PRELOAD_NO)
        return "preload";
    return o->pace ? "pace" : NULL;
}

static sl_status open_source(sl_node *node, sl_error *err)
{
    read_options *o = node->options;
    o->reader = (sl_reader){.node = node, .options = &o->each, .path = o->path};
    const bool is_file =
        strcmp(o->path, "-") != 0 && !sl_path_is_socket(o->path) && !sl_path_is_camera(o->path);
    if (!node->streams || o->repeat == SL_FOREVER || !is_file)
        return sl_reader_open(&o->reader, err);

    if (sl_file_set_find(&o->files, node, o->path, err) != SL_OK)
        return err->status;
    o->reader.path = o->files.found.gl_pathv[0];
    o->reader.claimed = true;
    if (!has_many_files(o))
        return sl_reader_open(&o->reader, err);
    const char *key = option_for_one_stream(o);
    if (key)
        return sl_refuse_option(err, node, key, "'%s' is for one stream, not for many files", key);
    return sl_file_set_survey(&o->files, &o->reader, err);
}

static sl_status read_shape(sl_node *node, sl_error *err)
{
    read_options *o = node->options;
    if (!o->path || !*o->path)
        return sl_refuse(err, node, "has no input: set 'path', or give -i %s=FILE", node->name);
    if (sl_option_given(node, "rate") && !(o->each.rate > 0))
        return sl_refuse_option(err, node, "rate", "'rate' must be above 0");
    if (open_source(node, err) != SL_OK)
        return err->status;
    snprintf(o->found.text, sizeof o->found.text, "%s", o->reader.path);

    node->outputs = o->reader.ports;
    for (int port = 0; port < node->outputs; port++) {
        node->out[port] = o->reader.out[port];
        if (sl_option_given(node, "rate"))
            node->out[port].rate = o->each.rate;
        if (sl_option_given(node, "center"))
            node->out[port].center = o->center;
    }
    node->source = sl_span_source(&o->reader);
    node->source.repeat = o->repeat;
    node->source.preload = (sl_preload)o->preload;
    node->source.paced = o->pace;
    node->source.overrun = (sl_overrun)o->overrun;
    if (o->pace && !(node->out[0].rate > 0))
        return sl_refuse_option(err, node, "pace",
                                "'pace' needs a rate, and %s has none; set 'rate' here", o->path);
    return SL_OK;
}

static sl_status read_open(const sl_node *node, sl_error *err)
{
    sl_reader *reader = &((read_options *)node->options)->reader;
    return reader->state && reader->reading->start ? reader->reading->start(reader, err) : SL_OK;
}

static sl_status has_changed(const sl_reader *reader, sl_error *err)
{
    return sl_fail(err, reader->node, "%s changed while it was being read", reader->path);
}

/* Opens a file that `shape` has seen. */
static sl_status reopen(const read_options *o, int64_t file, sl_reader *reader, sl_error *err)
{
    sl_node *node = o->reader.node;
    *reader = (sl_reader){.node = node,
                          .options = &o->each,
                          .path = has_many_files(o) ? o->files.found.gl_pathv[file] : o->found.text,
                          .claimed = true,
                          .repeated = true};
    if (sl_reader_open(reader, err) != SL_OK)
        return err->status;
    return sl_reader_gives(reader, node->out, node->outputs) ? SL_OK : has_changed(reader, err);
}

/* Any thread, so no descriptor outlives the call. */
static sl_status read_one_of_many(const read_options *o, sl_read *request, sl_error *err)
{
    sl_reader reader;
    sl_status status = reopen(o, request->file, &reader, err);
    if (status == SL_OK && (!reader.source.seekable ||
                            sl_span_source(&reader).frames < o->files.frames[request->file]))
        status = has_changed(&reader, err);
    if (status == SL_OK)
        status = sl_reader_read(&reader, request, err);
    sl_reader_close(&reader);
    return status;
}

static sl_status read_in_order(read_options *o, sl_read *request, sl_error *err)
{
    if (!o->reader.state || request->file != o->file || (request->first == 0 && o->position > 0)) {
        sl_reader_close(&o->reader);
        o->file = request->file;
        if (reopen(o, o->file, &o->reader, err) != SL_OK)
            return err->status;
        o->reader.repeated = !has_many_files(o); /* a survey sees only the start of each */
    }
    sl_input_start_batch(&o->reader.input, request->latency_seconds);
    const sl_status status = sl_reader_read(&o->reader, request, err);
    o->position = request->first + request->got;
    return status;
}

static sl_status read_frames(const sl_node *node, sl_read *request, sl_error *err)
{
    read_options *o = node->options;
    request->got = 0;
    request->ended = false;
    if (!node->source.seekable)
        return read_in_order(o, request, err);
    return has_many_files(o) ? read_one_of_many(o, request, err)
                             : sl_reader_read(&o->reader, request, err);
}

const sl_stage sl_stage_read = {
    .name = "read",
    .help = "Reads frames from a file, a pipe, the network or a camera. The extension gives the "
            "format: the name of any type for raw little-endian values, npy, csv, sigmf-meta, wav "
            "and other audio, y4m and other video, or png and other pictures; .gz may follow it. A "
            "raw file named like x_433.92M_250k.cu8 also gives its centre and rate.",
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
    .open = read_open,
    .read = read_frames,
};
