/* What to tell a user who typed a name that does not exist. stage.h has sl_nearest_name. */
#ifndef SL_CONFIG_NAMES_H
#define SL_CONFIG_NAMES_H

#include "config/text.h"
#include "slipstream/stage.h"

/* The index of `name` in `names`, which ends with NULL, or -1. Ignores letter case. */
int sl_name_index(sl_span name, const char *const *names);

/* "a, b, c", ending in "..." if they do not all fit. */
sl_description sl_name_list(const char *const *names);

/* The end of a message: "; did you mean 'size'?", or if none is near, "; choose from a, b, c". */
sl_description sl_suggest(sl_span name, const char *const *candidates);

#endif
