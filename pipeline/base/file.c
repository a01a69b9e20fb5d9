#include "base/file.h"

#include <errno.h>
#include <stdio.h>

int sl_file_read_start(const char *path, char *text, size_t room, size_t *bytes)
{
    *bytes = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    *bytes = fread(text, 1, room, file);
    const int code = ferror(file) ? errno : 0;
    fclose(file);
    return code;
}
