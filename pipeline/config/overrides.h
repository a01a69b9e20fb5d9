/* Changes a config as -i, -o and --set ask. */
#ifndef SL_CONFIG_OVERRIDES_H
#define SL_CONFIG_OVERRIDES_H

#include "config/config.h"

/* The flags' values as typed: [NODE=]PATH, [NODE[.PORT]=]PATH and NODE.KEY=VALUE. */
typedef struct {
    const char *const *inputs;
    int input_count;
    const char *const *outputs;
    int output_count;
    const char *const *sets;
    int set_count;
} sl_overrides;

/* Copies what it keeps. Applies --set first, so -i and -o win. Added writers come last. */
sl_status sl_config_override(sl_config *config, const sl_overrides *overrides, sl_error *err);

#endif
