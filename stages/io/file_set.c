#include "io/file_set.h"

#include "io/sequence.h"
#include "io/span.h"

#include <stdlib.h>
#include <string.h>

sl_status sl_file_set_find(sl_file_set *set, sl_node *node, const char *pattern, sl_error *err)
{
    if (sl_sequence_claim(node, pattern, SL_FILE_READ, &set->found, err) != SL_OK)
        return err->status;
    const int64_t files = (int64_t)set->found.gl_pathc;
    sl_streams *streams = node->streams;
    if (files == 0)
        return sl_fail(err, node, "no file matches %s", pattern);
    if (streams->files > 1 && files > 1)
        return sl_refuse_option(err, node, "path",
                                "matches many files, but so does [%s]; only one source can give "
                                "the streams",
                                streams->source->name);
    if (files > streams->files)
        *streams = (sl_streams){node, files, set->found.gl_pathv, NULL};
    return SL_OK;
}

/* One graph serves them all, so what differs between them counts as unknown. */
static void keep_what_is_common(sl_reader *all, const sl_reader *one)
{
    if (all->out[0].rate != one->out[0].rate && all->out[0].rate > 0 &&
        !sl_option_given(all->node, "rate"))
        sl_warn(all->node,
                "%s and %s differ in rate, so the streams have none unless 'rate' is set",
                all->path, one->path);
    for (int port = 0; port < all->ports; port++) {
        sl_edge *edge = &all->out[port];
        const sl_edge *other = &one->out[port];
        edge->rate = edge->rate == other->rate ? edge->rate : 0;
        edge->center = edge->center == other->center ? edge->center : 0;
        if (strcmp(edge->video.tags, other->video.tags) != 0)
            edge->video.tags[0] = '\0';
    }
}

/* A size of 0 is all that a file in /proc tells, so it takes a read to be sure. */
static bool is_empty(sl_input *in)
{
    return in->is_open && in->size == 0 && sl_input_is_plain_file(in) &&
           sl_input_hold(in, 1, &(sl_error){0}) == SL_OK && in->position == 0 && in->ended;
}

static sl_status survey_one(sl_reader *all, sl_reader *one, sl_error *err)
{
    if (sl_reader_open(one, err) != SL_OK)
        return err->status;
    if (one->source.live)
        return sl_refuse(err, all->node,
                         "%s is a pipe or a device, so it cannot be one of many files", one->path);
    if (all->ports == 0) {
        memcpy(all->out, one->out, sizeof all->out);
        all->ports = one->ports;
    }
    if (!sl_reader_gives(one, all->out, all->ports))
        return sl_refuse(
            err, all->node, "%s holds %s, but %s holds %s; one run takes only files that agree",
            one->path, sl_reader_describe(one).text, all->path, sl_reader_describe(all).text);
    keep_what_is_common(all, one);
    all->source.seekable &=
        one->reading->opens_cheaply && (one->source.seekable || is_empty(&one->input));
    all->source.frames += sl_min(sl_span_source(one).frames, INT64_MAX / 2 - all->source.frames);
    return sl_stopping(all->node) ? sl_error_set(err, SL_STOPPED, NULL, "stopped") : SL_OK;
}

sl_status sl_file_set_survey(sl_file_set *set, sl_reader *all, sl_error *err)
{
    if (!(set->frames = calloc(set->found.gl_pathc, sizeof *set->frames)))
        return sl_fail(err, all->node, "out of memory");
    all->node->streams->frames = set->frames;
    all->source.seekable = true;
    all->span.frames = INT64_MAX;
    sl_status status = SL_OK;
    for (size_t f = 0; f < set->found.gl_pathc && status == SL_OK; f++) {
        sl_reader one = {.node = all->node,
                         .options = all->options,
                         .path = set->found.gl_pathv[f],
                         .claimed = true};
        status = survey_one(all, &one, err);
        set->frames[f] = sl_span_source(&one).frames;
        sl_reader_close(&one);
    }
    return status;
}

void sl_file_set_release(sl_file_set *set)
{
    globfree(&set->found);
    free(set->frames);
}
