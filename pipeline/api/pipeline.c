#include "api/pipeline.h"

#include "backend/sharing.h"
#include "base/clock.h"
#include "fuse/fuse.h"
#include "list.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const sl_stage *const *sl_pipeline_stages(void)
{
    return sl_builtin_stages;
}

static sl_status check_sim_only(const sl_pipeline *p, sl_error *err)
{
    if (p->params.needs_sim && strcasecmp(p->settings.device, "sim") != 0)
        return sl_refuse(err, NULL, "%s works only with --device sim", p->params.needs_sim);
    return SL_OK;
}

static sl_status load(sl_pipeline *p, sl_error *err)
{
    const sl_pipeline_params *params = &p->params;
    SL_TRY(sl_config_override(p->config, &params->overrides, err));
    for (int s = 0; s < params->setting_count; s++) {
        const sl_setting *setting = &params->settings[s];
        SL_TRY(
            sl_config_set(p->config, setting->flag, "pipeline", setting->key, setting->value, err));
    }
    SL_TRY(sl_settings_read(p->config, &p->settings, err));
    SL_TRY(check_sim_only(p, err));
    const sl_graph_params graph = {.stages = params->stages ? params->stages : sl_builtin_stages,
                                   .client = params->client,
                                   .without_code = params->without_code,
                                   .without_sinks = params->without_sinks};
    return sl_graph_create(p->config, &graph, &p->graph, err);
}

sl_status sl_pipeline_adopt(const sl_pipeline_params *params, sl_config *config,
                            sl_pipeline **pipeline, sl_error *err)
{
    const double start = sl_now();
    *pipeline = NULL;
    sl_pipeline *p = calloc(1, sizeof *p);
    if (!p) {
        sl_config_destroy(config);
        return sl_out_of_memory(err);
    }
    p->params = *params;
    p->config = config;
    const sl_status status = load(p, err);
    if (status != SL_OK) {
        sl_pipeline_destroy(p);
        return status;
    }
    p->load_seconds = sl_now() - start;
    *pipeline = p;
    return SL_OK;
}

sl_status sl_pipeline_read_config(const sl_pipeline_params *params, sl_config **config,
                                  sl_error *err)
{
    if (!params->text)
        return sl_config_read(params->path, config, err);
    return sl_config_parse(params->path ? params->path : "config", params->text,
                           strlen(params->text), config, err);
}

sl_status sl_pipeline_load(const sl_pipeline_params *params, sl_pipeline **pipeline, sl_error *err)
{
    sl_config *config;
    *pipeline = NULL;
    SL_TRY(sl_pipeline_read_config(params, &config, err));
    return sl_pipeline_adopt(params, config, pipeline, err);
}

/* A bound for what the user has asked for. `auto` keeps within the usual number. */
int sl_pipeline_most_streams(const sl_pipeline *p)
{
    bool by_node = p->settings.schedule == SL_SCHEDULE_STAGES || p->params.tries_schedules;
    for (int n = 0; n < p->graph->count; n++)
        by_node |= p->graph->vertices[n]->stream != NULL;
    const int64_t slots = p->settings.depth == SL_AUTO ? SL_USUAL_STREAMS : p->settings.depth;
    return (int)sl_max(slots, by_node ? p->graph->count : 0);
}

sl_status sl_pipeline_open(sl_pipeline *pipeline, int streams, sl_error *err)
{
    const double start = sl_now();
    const sl_settings *settings = &pipeline->settings;
    const sl_backend_params device = {
        .device = settings->device,
        .threads = settings->threads == SL_AUTO ? 0 : (int)settings->threads,
        .streams = streams,
        .seed = pipeline->params.seed,
        .model = pipeline->params.model,
    };
    SL_TRY(sl_backend_open(&device, &pipeline->backend, err));
    pipeline->load_seconds += sl_now() - start;
    return SL_OK;
}

static sl_place place_of_setting(const sl_pipeline *p, const char *key)
{
    const sl_section *section = sl_config_section(p->config, "pipeline");
    const sl_entry *entry = section ? sl_section_entry(section, key) : NULL;
    return entry ? entry->place : (sl_place){.file = p->config->file};
}

static void warn_of_cpu(const sl_pipeline *p, const char *key)
{
    const sl_place place = place_of_setting(p, key);
    sl_warn(&(sl_node){.name = "pipeline", .place = &place, .client = p->params.client},
            "'%s' is for a GPU, and has no effect on the CPU", key);
}

sl_status sl_pipelines_share(sl_pipeline *const *pipelines, int count, sl_error *err)
{
    sl_tenant *tenants = calloc((size_t)count + 1, sizeof *tenants);
    if (!tenants)
        return sl_out_of_memory(err);
    for (int n = 0; n < count; n++) {
        const sl_pipeline *p = pipelines[n];
        tenants[n] = (sl_tenant){p->backend, p->settings.sms, (sl_priority)p->settings.priority,
                                 place_of_setting(p, "sms")};
        if (!sl_backend_can_reserve(p->backend) && tenants[n].sms > 0)
            warn_of_cpu(p, "sms");
        if (!sl_backend_can_reserve(p->backend) && tenants[n].priority != SL_PRIORITY_NORMAL)
            warn_of_cpu(p, "priority");
    }
    const sl_status status = sl_backends_share(tenants, count, err);
    free(tenants);
    return status;
}

sl_status sl_pipeline_plan(sl_pipeline *pipeline, sl_error *err)
{
    if (!pipeline->backend) {
        SL_TRY(sl_pipeline_open(pipeline, sl_pipeline_most_streams(pipeline), err));
        SL_TRY(sl_pipelines_share(&pipeline, 1, err));
    }
    const double start = sl_now();
    const sl_settings *settings = &pipeline->settings;
    SL_TRY(pipeline->backend->calls->enter(pipeline->backend, err));
    SL_TRY(sl_fuse(pipeline->graph, &pipeline->backend->target, settings->fuse, err));
    SL_TRY(sl_plan_create(pipeline->graph, settings, &pipeline->backend->target, &pipeline->plan,
                          err));
    pipeline->load_seconds += sl_now() - start;
    return SL_OK;
}

sl_status sl_pipeline_create(const sl_pipeline_params *params, sl_pipeline **pipeline,
                             sl_error *err)
{
    SL_TRY(sl_pipeline_load(params, pipeline, err));
    const sl_status status = sl_pipeline_plan(*pipeline, err);
    if (status != SL_OK) {
        sl_pipeline_destroy(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

sl_status sl_pipeline_run(sl_pipeline *pipeline, const sl_run_params *params, sl_run_result *result,
                          sl_error *err)
{
    *result = (sl_run_result){.limit_node = SL_NONE};
    const sl_status status = sl_run(pipeline->plan, pipeline->backend, params, result, err);
    result->setup_seconds += pipeline->load_seconds;
    return status;
}

void sl_pipeline_destroy(sl_pipeline *pipeline)
{
    if (!pipeline)
        return;
    sl_plan_destroy(pipeline->plan);
    sl_graph_destroy(pipeline->graph);
    sl_backend_close(pipeline->backend);
    sl_config_destroy(pipeline->config);
    free(pipeline);
}
