/* One config, from its text to a plan on a device. */
#ifndef SL_API_INSTANCE_H
#define SL_API_INSTANCE_H

#include "api/plugins.h"
#include "config/overrides.h"
#include "run/run.h"

/* A key of [pipeline] that a flag sets, such as {"--batch", "batch", "64Ki"}. */
typedef struct {
    const char *flag, *key, *value;
} sl_setting;

/* Zero means the default. All that it points to must outlive the instance. */
typedef struct {
    const char *path; /* of the config; with `text`, only its name in messages */
    const char *text;
    size_t text_bytes; /* with 0, it ends at its NUL */
    sl_overrides overrides;
    const sl_setting *settings; /* these win over `overrides` */
    int setting_count;
    uint64_t seed;         /* for `sim` */
    const char *model;     /* for `sim` */
    const char *needs_sim; /* a flag that was given, and that any other device refuses */
    const sl_client *client;
    const sl_stage *const *stages;           /* in place of the built-in ones; ends with NULL */
    const sl_attachment *const *attachments; /* ends with NULL */
    bool without_code, without_sinks;
    bool lends_config;    /* `adopt` leaves it to the caller, to outlive the instance */
    bool tries_schedules; /* others will follow in this process, so the device is opened for any */
    bool takes_devices;   /* a list of them, to deal segments to; otherwise that is refused */
    struct sl_ranks *ranks; /* likewise, or NULL: see team/ranks.h */
} sl_instance_params;

typedef struct {
    sl_instance_params params;
    sl_config *config;
    sl_settings settings;
    sl_catalogue catalogue;
    sl_graph *graph;
    sl_backend *backend; /* these two once it is planned */
    sl_plan *plan;
    struct sl_team *team; /* NULL unless other devices or ranks take segments too */
    double load_seconds;  /* spent on all the above */
} sl_instance;

/* The built-in stages. Ends with NULL. */
const sl_stage *const *sl_instance_stages(void);

/* Reads the config and settles the graph. Opens the inputs, but neither the device nor an output.
 * After a failure `*instance` is NULL. */
sl_status sl_instance_load(const sl_instance_params *params, sl_instance **instance, sl_error *err);
/* Opens the device unless it is open, and fuses, compiles and plans for it. Fusing renumbers the
 * nodes. */
sl_status sl_instance_plan(sl_instance *instance, sl_error *err);
/* Both of the above. */
sl_status sl_instance_create(const sl_instance_params *params, sl_instance **instance,
                             sl_error *err);

/* The steps of those, for instances that are to run together. `adopt` is `load` for a config that
 * has been read, and owns it whatever the status. `streams` are those of them all. */
sl_status sl_instance_read_config(const sl_instance_params *params, sl_config **config,
                                  sl_error *err);
sl_status sl_instance_adopt(const sl_instance_params *params, sl_config *config,
                            sl_instance **instance, sl_error *err);
int sl_instance_most_streams(const sl_instance *instance);
sl_status sl_instance_open(sl_instance *instance, int streams, sl_error *err);
sl_status sl_instances_share(sl_instance *const *instances, int count, sl_error *err);
/* The last two, for one that has its device to itself. */
sl_status sl_instance_open_alone(sl_instance *instance, int streams, sl_error *err);

/* A second instance, as `load` leaves it, which borrows the config of the first. Whatever the
 * status, it is to be destroyed. */
sl_status sl_instance_copy(const sl_instance *first, const sl_client *client, sl_instance **copy,
                           sl_error *err);

/* As sl_run, and so only once; `setup_seconds` also counts loading and opening the device. */
sl_status sl_instance_run(sl_instance *instance, const sl_run_params *params, sl_run_result *result,
                          sl_error *err);
void sl_instance_destroy(sl_instance *instance);

#endif
