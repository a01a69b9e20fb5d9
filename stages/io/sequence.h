/* Many files as one stream: globs, and numbered names such as f%04d.png. */
#ifndef SL_IO_SEQUENCE_H
#define SL_IO_SEQUENCE_H

#include "slipstream/stage.h"

#include <glob.h>
#include <limits.h>

/* Does `path` hold %d or %0Nd? Any other % is just a character, as is one in the name of a folder
 * that exists. */
bool sl_path_is_numbered(const char *path);

typedef struct {
    char text[PATH_MAX + 128]; /* what does not fit is too long for the system too */
} sl_path;
void sl_path_number(const char *numbered, int64_t number, sl_path *path);

/*
 * Finds and claims the files that a glob or a numbered name matches now, f2 before f10. A file
 * that has just that name is the only match, and folders are left out, when reading. Free `files`
 * with globfree.
 */
sl_status sl_sequence_claim(sl_node *node, const char *pattern, sl_file_use use, glob_t *files,
                            sl_error *err);

#endif
