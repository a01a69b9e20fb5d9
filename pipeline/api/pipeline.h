/* One config, from its text to a plan on a device. */
#ifndef SL_API_PIPELINE_H
#define SL_API_PIPELINE_H

#include "config/overrides.h"
#include "run/run.h"

/* A key of [pipeline] that a flag sets, such as {"--batch", "batch", "64Ki"}. */
typedef struct {
    const char *flag, *key, *value;
} sl_setting;

/* Zero means the default. All that it points to must outlive the pipeline. */
typedef struct {
    const char *path; /* of the config; with `text`, only its name in messages */
    const char *text;
    sl_overrides overrides;
    const sl_setting *settings; /* these win over `overrides` */
    int setting_count;
    uint64_t seed;         /* for `sim` */
    const char *model;     /* for `sim` */
    const char *needs_sim; /* a flag that was given, and that any other device refuses */
    const sl_client *client;
    const sl_stage *const *stages; /* in place of the built-in ones; ends with NULL */
    bool without_code, without_sinks;
    bool tries_schedules; /* others will follow in this process, so the device is opened for any */
} sl_pipeline_params;

typedef struct {
    sl_pipeline_params params;
    sl_config *config;
    sl_settings settings;
    sl_graph *graph;
    sl_backend *backend; /* these two once it is planned */
    sl_plan *plan;
    double load_seconds; /* spent on all the above */
} sl_pipeline;

/* The built-in stages. Ends with NULL. */
const sl_stage *const *sl_pipeline_stages(void);

/* Reads the config and settles the graph. Opens the inputs, but neither the device nor an output.
 * After a failure `*pipeline` is NULL. */
sl_status sl_pipeline_load(const sl_pipeline_params *params, sl_pipeline **pipeline, sl_error *err);
/* Opens the device unless it is open, and fuses, compiles and plans for it. Fusing renumbers the
 * nodes. */
sl_status sl_pipeline_plan(sl_pipeline *pipeline, sl_error *err);
/* Both of the above. */
sl_status sl_pipeline_create(const sl_pipeline_params *params, sl_pipeline **pipeline,
                             sl_error *err);

/* The steps of those, for pipelines that are to run together. `adopt` is `load` for a config that
 * has been read, and owns it whatever the status. `streams` are those of them all. */
sl_status sl_pipeline_read_config(const sl_pipeline_params *params, sl_config **config,
                                  sl_error *err);
sl_status sl_pipeline_adopt(const sl_pipeline_params *params, sl_config *config,
                            sl_pipeline **pipeline, sl_error *err);
int sl_pipeline_most_streams(const sl_pipeline *pipeline);
sl_status sl_pipeline_open(sl_pipeline *pipeline, int streams, sl_error *err);
sl_status sl_pipelines_share(sl_pipeline *const *pipelines, int count, sl_error *err);

/* As sl_run, and so only once; `setup_seconds` also counts loading and opening the device. */
sl_status sl_pipeline_run(sl_pipeline *pipeline, const sl_run_params *params, sl_run_result *result,
                          sl_error *err);
void sl_pipeline_destroy(sl_pipeline *pipeline);

#endif
