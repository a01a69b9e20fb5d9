/* Fills a struct from a section, as a table of sl_option says. */
#ifndef SL_CONFIG_OPTIONS_H
#define SL_CONFIG_OPTIONS_H

#include "config/config.h"

/*
 * Sets each field of `options` that has a key or a preset, and leaves the rest alone. Text points
 * into `section`. Keys in `other_keys` (NULL, or ending with NULL) are the caller's business; any
 * other that the table lacks is refused.
 */
sl_status sl_options_read(const sl_option *table, const char *const *other_keys,
                          const sl_section *section, void *options, sl_error *err);

/* Sets one field of `options` from `text`. `place` and `section` are for messages; either may be
 * NULL. */
sl_status sl_option_parse(const sl_option *option, const char *text, const sl_place *place,
                          const char *section, void *options, sl_error *err);

#endif
