#include "io/output_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char placeholder[] = "{name}";

bool sl_path_has_name(const char *path)
{
    return strstr(path, placeholder) != NULL;
}

const char *sl_name_of(const char *input)
{
    const char *slash = strrchr(input, '/');
    return slash ? slash + 1 : input;
}

void sl_path_fill_name(const char *pattern, const char *input, sl_path *path)
{
    const char *name = sl_name_of(input);
    /* A file called - is still a file. */
    const bool is_dash = strcmp(pattern, placeholder) == 0 && strcmp(name, "-") == 0;
    size_t used = 0;
    for (const char *at; (at = strstr(pattern, placeholder)) && used < sizeof path->text;) {
        used += (size_t)snprintf(path->text + used, sizeof path->text - used, "%.*s%s",
                                 (int)(at - pattern), pattern, is_dash ? "./-" : name);
        pattern = at + strlen(placeholder);
    }
    if (used < sizeof path->text)
        snprintf(path->text + used, sizeof path->text - used, "%s", pattern);
}

static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    const int order = strcmp(sl_name_of(a), sl_name_of(b));
    return order != 0 ? order : strcmp(a, b);
}

static sl_status refuse_namesakes(const sl_node *node, const char *pattern, sl_error *err)
{
    const size_t files = (size_t)node->streams->files;
    char **inputs = calloc(files, sizeof *inputs);
    if (!inputs)
        return sl_fail(err, node, "out of memory");
    qsort(memcpy(inputs, node->streams->paths, files * sizeof *inputs), files, sizeof *inputs,
          compare_names);
    sl_status status = SL_OK;
    for (size_t f = 1; f < files && status == SL_OK; f++) {
        if (strcmp(sl_name_of(inputs[f - 1]), sl_name_of(inputs[f])) != 0)
            continue;
        sl_path path;
        sl_path_fill_name(pattern, inputs[f], &path);
        status = sl_refuse_option(err, node, "path",
                                  "%s and %s would both be written to '%s'; give each folder a run "
                                  "of its own",
                                  inputs[f - 1], inputs[f], path.text);
    }
    free(inputs);
    return status;
}

sl_status sl_output_names_check(const sl_node *node, const char *pattern, sl_error *err)
{
    const sl_streams *streams = node->streams;
    if (!sl_path_has_name(pattern) && streams && streams->files > 1)
        return sl_refuse_option(err, node, "path",
                                "'%s' needs {name} in it, as another output has: each file of [%s] "
                                "is a stream of its own",
                                pattern, streams->source->name);
    if (!sl_path_has_name(pattern))
        return SL_OK;
    if (!streams || !streams->source)
        return sl_refuse_option(err, node, "path",
                                "{name} stands for the name of an input file, but no source reads "
                                "files by name, and only once");
    return refuse_namesakes(node, pattern, err);
}
