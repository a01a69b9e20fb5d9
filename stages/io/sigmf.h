/* SigMF: raw samples in NAME.sigmf-data, described by JSON in NAME.sigmf-meta. */
#ifndef SL_IO_SIGMF_H
#define SL_IO_SIGMF_H

#include "io/format.h"
#include "io/sequence.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* SigMF's name for a type, without the byte order; NULL if it has none. */
static inline const char *sl_sigmf_datatype(sl_type type)
{
    static const char *const names[SL_TYPE_COUNT] = {
        [SL_U8] = "ru8",   [SL_I8] = "ri8",   [SL_U16] = "ru16",  [SL_I16] = "ri16",
        [SL_U32] = "ru32", [SL_I32] = "ri32", [SL_F32] = "rf32",  [SL_F64] = "rf64",
        [SL_CU8] = "cu8",  [SL_CS8] = "ci8",  [SL_CS16] = "ci16", [SL_CF32] = "cf32",
    };
    return names[type];
}

/* Names the file of `part`, "meta" or "data", from the path of either or their common stem. */
static inline sl_status sl_sigmf_path(const sl_node *node, const char *path, const char *part,
                                      sl_path *named, sl_error *err)
{
    if (strcmp(path, "-") == 0 || sl_path_is_gzip(path))
        return sl_refuse_option(err, node, "path",
                                "SigMF is two plain files, so it cannot go through a pipe or gzip");
    const char *end = sl_path_extension(path);
    const bool has_end = end && (!strcasecmp(end, "sigmf-meta") || !strcasecmp(end, "sigmf-data"));
    if (has_end && strcasecmp(end + strlen("sigmf-"), part) == 0)
        snprintf(named->text, sizeof named->text, "%s", path);
    else if (has_end && end[0] == 'S')
        snprintf(named->text, sizeof named->text, "%.*sSIGMF-%s", (int)(end - path), path,
                 *part == 'm' ? "META" : "DATA");
    else
        snprintf(named->text, sizeof named->text, "%.*s.sigmf-%s",
                 (int)(has_end ? end - 1 - path : PATH_MAX), path, part);
    return SL_OK;
}

#endif
