#include "io/span.h"

#include <math.h>

static int64_t frames_in(double seconds, double rate)
{
    return llrint(fmin(seconds * rate, 0x1p61));
}

static double rate_of(const sl_reader *reader)
{
    return reader->options->rate > 0 ? reader->options->rate : reader->out[0].rate;
}

static void warn_of_late_start(const sl_reader *reader, int64_t frames)
{
    if (!reader->repeated && reader->span.first > 0)
        sl_warn(reader->node, "'start' is at %g s, but %s lasts only %g s", reader->options->start,
                reader->path, (double)frames / rate_of(reader));
}

sl_status sl_span_open(sl_reader *reader, sl_error *err)
{
    const sl_read_options *o = reader->options;
    const bool has_end = sl_option_given(reader->node, "duration");
    const double rate = rate_of(reader);
    reader->span.frames = INT64_MAX;
    if (o->start == 0 && !has_end)
        return SL_OK;
    const char *key = o->start > 0 ? "start" : "duration";
    if (rate == 0)
        return sl_refuse_option(err, reader->node, key,
                                "'%s' needs a rate, and %s has none; set 'rate' here, to 1 if you "
                                "count in frames",
                                key, reader->path);
    reader->span.first = frames_in(o->start, rate);
    if (has_end && (reader->span.frames = frames_in(o->duration, rate)) == 0)
        return sl_refuse_option(err, reader->node, "duration",
                                "'duration' is %g s, but one frame lasts %g s", o->duration,
                                1 / rate);
    for (int port = 0; port < reader->ports; port++)
        reader->out[port].start = (double)reader->span.first / rate;
    if (reader->source.seekable && reader->span.first >= reader->source.frames)
        warn_of_late_start(reader, reader->source.frames);
    return SL_OK;
}

sl_source sl_span_source(const sl_reader *reader)
{
    sl_source source = reader->source;
    source.frames = sl_min(sl_max(source.frames - reader->span.first, 0), reader->span.frames);
    return source;
}

/* Reads the frames before `start` into the request's room, and leaves them there. */
static sl_status pass_over(sl_reader *reader, sl_read *request, sl_error *err)
{
    int64_t *passed = &reader->span.passed;
    while (*passed < reader->span.first && !request->ended && !sl_stopping(reader->node)) {
        sl_read early = *request;
        early.first = *passed;
        early.wanted = sl_min(request->wanted, reader->span.first - *passed);
        if (reader->reading->read(reader, &early, err) != SL_OK)
            return err->status;
        *passed += early.got;
        request->ended = early.ended;
        sl_input_start_batch(&reader->input, request->latency_seconds);
    }
    if (request->ended)
        warn_of_late_start(reader, *passed);
    return request->ended ? sl_input_finish(&reader->input, err) : SL_OK;
}

sl_status sl_reader_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    if (!reader->source.seekable) {
        const sl_status status = pass_over(reader, request, err);
        if (status != SL_OK || request->ended || reader->span.passed < reader->span.first)
            return status;
    }
    const int64_t left = reader->span.frames - request->first;
    sl_read within = *request;
    within.first += reader->span.first;
    within.wanted = sl_min(request->wanted, left);
    const sl_status status = reader->reading->read(reader, &within, err);
    within.first = request->first;
    within.wanted = request->wanted;
    *request = within;
    request->ended |= within.got == left;
    return status == SL_OK && within.ended ? sl_input_finish(&reader->input, err) : status;
}
