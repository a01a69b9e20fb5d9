/* An output for each stream: paths with {name} in them. */
#ifndef SL_IO_OUTPUT_NAMES_H
#define SL_IO_OUTPUT_NAMES_H

#include "io/sequence.h"

bool sl_path_has_name(const char *path);
/* What {name} stands for: the input's path without its folders. */
const char *sl_name_of(const char *input);
void sl_path_fill_name(const char *pattern, const char *input, sl_path *path);

/* Refuses `pattern` unless it gives each of the node's streams an output of its own. */
sl_status sl_output_names_check(const sl_node *node, const char *pattern, sl_error *err);

#endif
