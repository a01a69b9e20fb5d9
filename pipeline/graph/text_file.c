/* Text files that belong to a config, such as a kernel's source. */
#include "graph/graph.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

char *sl_option_path(const sl_node *node, const char *key)
{
    const char *path = sl_section_entry(((const sl_vertex *)node)->section, key)->value;
    return sl_path_beside(node->place->file, sl_span_of(path));
}

static void tidy(char *text)
{
    sl_span rest = sl_span_of(text);
    sl_span_take(&rest, "\xef\xbb\xbf");
    while (rest.begin < rest.end) {
        if (sl_span_take(&rest, "\r\n") || sl_span_take(&rest, "\r"))
            *text++ = '\n';
        else
            *text++ = *rest.begin++;
    }
    *text = '\0';
}

sl_status sl_option_read_file(sl_node *node, const char *key, sl_text_file *file, sl_error *err)
{
    file->path = sl_option_path(node, key);
    file->text = malloc(SL_MAX_CONFIG_BYTES + 1); /* only the pages read into are touched */
    if (!file->path || !file->text)
        return sl_out_of_memory(err);
    size_t bytes;
    const int code = sl_file_read_start(file->path, file->text, SL_MAX_CONFIG_BYTES + 1, &bytes);
    if (code != 0)
        return sl_refuse_option(err, node, key, "cannot read '%s': %s", file->path, strerror(code));
    if (bytes > SL_MAX_CONFIG_BYTES)
        return sl_refuse_option(err, node, key, "'%s' is past the limit of %d MiB", file->path,
                                SL_MAX_CONFIG_BYTES >> 20);
    if (memchr(file->text, '\0', bytes))
        return sl_refuse_option(err, node, key, "'%s' is binary data or UTF-16; save it as UTF-8",
                                file->path);
    file->text[bytes] = '\0';
    tidy(file->text);
    return sl_claim_file(node, file->path, SL_FILE_READ, err);
}
