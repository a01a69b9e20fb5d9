#include "io/file_set.h"

#include "core/axes.h"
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

/* What files of one type and shape may still differ in. */
enum { RATE, CENTER, FIRST_TAG, PROPERTIES = FIRST_TAG + 4 };
static const struct {
    const char *name;
    char letter; /* that starts its tag, if it is of video */
} properties[PROPERTIES] = {
    {"rate", 0},    {"center", 0},        {"aspect", 'A'},
    {"range", 'X'}, {"interlacing", 'I'}, {"chroma siting", 'C'},
};

/* Takes the property from `edge`, and returns true, if `other` differs in it. */
static bool drop_if_different(sl_edge *edge, sl_edge other, int property)
{
    if (property < FIRST_TAG) {
        double *number = property == RATE ? &edge->rate : &edge->center;
        const bool differs = *number != (property == RATE ? other.rate : other.center);
        *number = differs ? 0 : *number;
        return differs;
    }
    char *tag = sl_video_tag(edge, properties[property].letter);
    const char *theirs = sl_video_tag(&other, properties[property].letter);
    const size_t bytes = strcspn(tag, " ");
    if (bytes == strcspn(theirs, " ") && memcmp(tag, theirs, bytes) == 0)
        return false;
    const char *rest = tag + bytes + (tag[bytes] == ' ');
    memmove(tag, rest, strlen(rest) + 1);
    return true;
}

/* One graph serves them all, so what differs between them counts as unknown. */
static void keep_what_is_common(sl_reader *all, const sl_reader *one, bool *warned)
{
    for (int p = 0; p < PROPERTIES; p++) {
        const char *name = properties[p].name;
        const bool is_option = p < FIRST_TAG;
        bool differs = false;
        for (int port = 0; port < all->ports; port++)
            differs |= drop_if_different(&all->out[port], one->out[port], p);
        if (differs && !warned[p] && !(is_option && sl_option_given(all->node, name)))
            sl_warn(all->node, "%s and %s differ in %s, so the streams have none%s", all->path,
                    one->path, name, is_option ? " unless it is set here" : "");
        warned[p] |= differs;
    }
}

/* A size of 0 is all that a file in /proc tells, so it takes a read to be sure. */
static bool is_empty(sl_input *in)
{
    return in->is_open && in->size == 0 && sl_input_is_plain_file(in) &&
           sl_input_hold(in, 1, &(sl_error){0}) == SL_OK && in->position == 0 && in->ended;
}

static sl_status survey_one(sl_reader *all, sl_reader *one, bool *warned, sl_error *err)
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
    keep_what_is_common(all, one, warned);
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
    bool warned[PROPERTIES] = {0};
    sl_status status = SL_OK;
    for (size_t f = 0; f < set->found.gl_pathc && status == SL_OK; f++) {
        sl_reader one = {.node = all->node,
                         .options = all->options,
                         .path = set->found.gl_pathv[f],
                         .claimed = true};
        status = survey_one(all, &one, warned, err);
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
