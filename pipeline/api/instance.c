#include "api/instance.h"

#include "api/team/team.h"
#include "backend/sharing.h"
#include "base/clock.h"
#include "fuse/fuse.h"
#include "list.h"

#include <stdlib.h>
#include <string.h>

const sl_stage *const *sl_instance_stages(void)
{
    return sl_builtin_stages;
}

static sl_status check_sim_only(const sl_instance *p, sl_error *err)
{
    if (p->params.needs_sim && !sl_devices_are_all(p->settings.device, "sim"))
        return sl_refuse(err, NULL, "%s works only with --device sim", p->params.needs_sim);
    return SL_OK;
}

static sl_status create_graph(sl_instance *p, const sl_catalogue *catalogue, sl_error *err)
{
    const sl_instance_params *params = &p->params;
    const sl_graph_params graph = {.stages = catalogue->stages,
                                   .plugins = catalogue->paths,
                                   .model = params->model,
                                   .attachments = params->attachments,
                                   .client = params->client,
                                   .without_code = params->without_code,
                                   .without_sinks = params->without_sinks};
    return sl_graph_create(p->config, &graph, &p->graph, err);
}

static sl_status load(sl_instance *p, sl_error *err)
{
    const sl_instance_params *params = &p->params;
    SL_TRY(sl_config_override(p->config, &params->overrides, err));
    for (int s = 0; s < params->setting_count; s++) {
        const sl_setting *setting = &params->settings[s];
        SL_TRY(
            sl_config_set(p->config, setting->flag, "pipeline", setting->key, setting->value, err));
    }
    SL_TRY(sl_settings_read(p->config, &p->settings, err));
    SL_TRY(check_sim_only(p, err));
    SL_TRY(
        sl_catalogue_init(&p->catalogue, params->stages ? params->stages : sl_builtin_stages, err));
    SL_TRY(sl_catalogue_load(&p->catalogue, p->config, params->without_code, err));
    return create_graph(p, &p->catalogue, err);
}

sl_status sl_instance_copy(const sl_instance *first, const sl_client *client, sl_instance **copy,
                           sl_error *err)
{
    if (!(*copy = malloc(sizeof **copy)))
        return sl_out_of_memory(err);
    **copy = (sl_instance){
        .params = first->params, .config = first->config, .settings = first->settings};
    (*copy)->params.lends_config = true;
    (*copy)->params.client = client;
    return create_graph(*copy, &first->catalogue, err);
}

sl_status sl_instance_adopt(const sl_instance_params *params, sl_config *config,
                            sl_instance **instance, sl_error *err)
{
    const double start = sl_now();
    *instance = NULL;
    sl_instance *p = calloc(1, sizeof *p);
    if (!p) {
        sl_config_destroy(params->lends_config ? NULL : config);
        return sl_out_of_memory(err);
    }
    p->params = *params;
    p->config = config;
    const sl_status status = load(p, err);
    if (status != SL_OK) {
        sl_instance_destroy(p);
        return status;
    }
    p->load_seconds = sl_now() - start;
    *instance = p;
    return SL_OK;
}

sl_status sl_instance_read_config(const sl_instance_params *params, sl_config **config,
                                  sl_error *err)
{
    if (!params->text)
        return sl_config_read(params->path, config, err);
    const size_t bytes = params->text_bytes > 0 ? params->text_bytes : strlen(params->text);
    return sl_config_parse(params->path ? params->path : "config", params->text, bytes, config,
                           err);
}

sl_status sl_instance_load(const sl_instance_params *params, sl_instance **instance, sl_error *err)
{
    sl_config *config;
    *instance = NULL;
    SL_TRY(sl_instance_read_config(params, &config, err));
    return sl_instance_adopt(params, config, instance, err);
}

/* A bound for what the user has asked for. `auto` keeps within the usual number. */
int sl_instance_most_streams(const sl_instance *instance)
{
    const bool by_node = instance->settings.schedule == SL_SCHEDULE_STAGES ||
                         instance->params.tries_schedules ||
                         sl_graph_names_streams(instance->graph);
    const int64_t slots =
        instance->settings.depth == SL_AUTO ? SL_USUAL_STREAMS : instance->settings.depth;
    return (int)sl_max(slots, by_node ? instance->graph->count : 0);
}

sl_status sl_instance_open(sl_instance *instance, int streams, sl_error *err)
{
    const double start = sl_now();
    const sl_settings *settings = &instance->settings;
    const sl_backend_params device = {
        .device = settings->device,
        .threads = settings->threads == SL_AUTO ? 0 : (int)settings->threads,
        .streams = streams,
        .seed = instance->params.seed,
        .model = instance->params.model,
    };
    SL_TRY(sl_backend_open(&device, &instance->backend, err));
    instance->load_seconds += sl_now() - start;
    return SL_OK;
}

static sl_place place_of_setting(const sl_instance *p, const char *key)
{
    const sl_entry *entry = sl_config_setting(p->config, key);
    return entry ? entry->place : (sl_place){.file = p->config->file};
}

static void warn_of_cpu(const sl_instance *p, const char *key)
{
    const sl_place place = place_of_setting(p, key);
    sl_warn(&(sl_node){.name = "pipeline", .place = &place, .client = p->params.client},
            "'%s' is for a GPU, and has no effect on the CPU", key);
}

sl_status sl_instances_share(sl_instance *const *instances, int count, sl_error *err)
{
    sl_tenant *tenants = calloc((size_t)count + 1, sizeof *tenants);
    if (!tenants)
        return sl_out_of_memory(err);
    for (int n = 0; n < count; n++) {
        const sl_instance *p = instances[n];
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

sl_status sl_instance_open_alone(sl_instance *instance, int streams, sl_error *err)
{
    SL_TRY(sl_instance_open(instance, streams, err));
    return sl_instances_share(&instance, 1, err);
}

sl_status sl_instance_plan(sl_instance *instance, sl_error *err)
{
    if (!instance->backend && sl_team_is_needed(instance))
        return sl_team_plan(instance, sl_instance_most_streams(instance), err);
    if (!instance->backend)
        SL_TRY(sl_instance_open_alone(instance, sl_instance_most_streams(instance), err));
    const double start = sl_now();
    const sl_settings *settings = &instance->settings;
    SL_TRY(instance->backend->calls->enter(instance->backend, err));
    SL_TRY(sl_fuse(instance->graph, &instance->backend->target, settings->fuse, err));
    SL_TRY(sl_plan_create(instance->graph, settings, &instance->backend->target, &instance->plan,
                          err));
    instance->load_seconds += sl_now() - start;
    return SL_OK;
}

sl_status sl_instance_create(const sl_instance_params *params, sl_instance **instance,
                             sl_error *err)
{
    SL_TRY(sl_instance_load(params, instance, err));
    const sl_status status = sl_instance_plan(*instance, err);
    if (status != SL_OK) {
        sl_instance_destroy(*instance);
        *instance = NULL;
    }
    return status;
}

sl_status sl_instance_run(sl_instance *instance, const sl_run_params *params, sl_run_result *result,
                          sl_error *err)
{
    *result = (sl_run_result){.limit_node = SL_NONE};
    const sl_status status = instance->team
                                 ? sl_team_run(instance->team, params, result, err)
                                 : sl_run(instance->plan, instance->backend, params, result, err);
    result->setup_seconds += instance->load_seconds;
    return status;
}

void sl_instance_destroy(sl_instance *instance)
{
    if (!instance)
        return;
    sl_team_destroy(instance->team);
    sl_plan_destroy(instance->plan);
    sl_graph_destroy(instance->graph);
    sl_backend_close(instance->backend);
    sl_catalogue_release(&instance->catalogue);
    if (!instance->params.lends_config)
        sl_config_destroy(instance->config);
    free(instance);
}
