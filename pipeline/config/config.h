/* INI text as sections of keys and values, each with the place where it was typed. */
#ifndef SL_CONFIG_CONFIG_H
#define SL_CONFIG_CONFIG_H

#include "base/error.h"

#define SL_MAX_CONFIG_BYTES (16 << 20)
#define SL_MAX_NODES 2000

typedef struct {
    char *key; /* lower case */
    char *value;
    sl_place place;
} sl_entry;

typedef struct {
    char *name; /* as typed; compare without regard to case */
    sl_place place;
    sl_entry *entries;
    int count;
} sl_section;

typedef struct {
    char *file;
    sl_section *sections; /* in the order typed; [pipeline] is among them if it was given */
    int count;
} sl_config;

sl_status sl_config_read(const char *path, sl_config **config, sl_error *err);
sl_status sl_config_parse(const char *file, const char *text, size_t bytes, sl_config **config,
                          sl_error *err);
void sl_config_destroy(sl_config *config);

/* These give NULL if there is none. */
const sl_section *sl_config_section(const sl_config *config, const char *name);
const sl_entry *sl_section_entry(const sl_section *section, const char *key);

/* Sets or replaces one key, adding [pipeline] if need be. `flag` names the place for messages, such
 * as "--batch", and must outlive the config. */
sl_status sl_config_set(sl_config *config, const char *flag, const char *section, const char *key,
                        const char *value, sl_error *err);

#endif
