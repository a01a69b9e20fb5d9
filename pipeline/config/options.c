#include "config/options.h"

#include "config/names.h"

#include <assert.h>

/* A misspelt key comes first, since it is the likely cause of a missing one. */
static sl_status check_keys(const sl_option *table, const char *const *other_keys,
                            const sl_section *section, sl_error *err)
{
    const char *keys[SL_MAX_KEYS + 1];
    int count = 0;
    for (; table && table->name; table++) {
        assert(count < SL_MAX_KEYS);
        keys[count++] = table->name;
    }
    for (; other_keys && *other_keys; other_keys++) {
        assert(count < SL_MAX_KEYS);
        keys[count++] = *other_keys;
    }
    keys[count] = NULL;

    for (int e = 0; e < section->count; e++) {
        const sl_entry *entry = &section->entries[e];
        const sl_span key = sl_span_of(entry->key);
        if (sl_name_index(key, keys) < 0)
            return sl_error_at(err, SL_REFUSED, &entry->place, section->name,
                               "unknown key '%.256s'%s", entry->key, sl_suggest(key, keys).text);
    }
    return SL_OK;
}

static sl_status read_option(const sl_option *option, const sl_section *section, void *options,
                             sl_error *err)
{
    const sl_entry *entry = sl_section_entry(section, option->name);
    if (entry)
        return sl_option_parse(option, entry->value, &entry->place, section->name, options, err);
    if (option->required)
        return sl_error_at(err, SL_REFUSED, &section->place, section->name, "needs '%s'%s%s",
                           option->name, option->help ? ": " : "",
                           option->help ? option->help : "");
    if (option->preset)
        return sl_option_parse(option, option->preset, &section->place, section->name, options,
                               err);
    return SL_OK;
}

sl_status sl_options_read(const sl_option *table, const char *const *other_keys,
                          const sl_section *section, void *options, sl_error *err)
{
    sl_status status = check_keys(table, other_keys, section, err);
    for (; status == SL_OK && table && table->name; table++)
        status = read_option(table, section, options, err);
    return status;
}
