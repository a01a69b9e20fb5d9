/* Small files that are read whole. */
#ifndef SL_BASE_FILE_H
#define SL_BASE_FILE_H

#include <stddef.h>

/* Reads at most `room` bytes, so ask for one more than the limit. Returns 0 or an errno. */
int sl_file_read_start(const char *path, char *text, size_t room, size_t *bytes);

#endif
