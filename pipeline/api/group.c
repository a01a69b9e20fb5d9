/* Loads and plans a group. together.c runs it. */
#include "api/group.h"

#include "api/routing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sl_error sl_partner_error(const sl_group *group, const sl_partner *partner)
{
    const sl_error *own = &partner->err;
    if (group->count == 1 || strncmp(own->message, partner->path, strlen(partner->path)) == 0)
        return *own;
    sl_error named = {0};
    sl_error_at(&named, own->status, &(sl_place){.file = partner->path}, NULL, "%s", own->message);
    return named;
}

/* After a step of one partner's. */
static sl_status heed(const sl_group *group, const sl_partner *partner, sl_error *err)
{
    if (group->count > 1 && partner->err.status == SL_FAILED)
        return SL_OK;
    const sl_error named = sl_partner_error(group, partner);
    return sl_error_keep(err, &named);
}

static bool name_is_taken(const sl_group *group, const sl_partner *partner)
{
    for (const sl_partner *p = group->partners; p < partner; p++)
        if (strcmp(p->name.text, partner->name.text) == 0)
            return true;
    return false;
}

static void give_name(const sl_group *group, sl_partner *partner)
{
    const char *slash = strrchr(partner->path, '/');
    const char *file = slash ? slash + 1 : partner->path, *dot = strrchr(file, '.');
    const int64_t length = dot && dot > file ? dot - file : (int64_t)strlen(file);
    const int stem = sprintf(partner->name.text, "%.*s", (int)sl_min(length, 255), file);
    for (int number = 2; name_is_taken(group, partner); number++)
        sprintf(partner->name.text + stem, "-%d", number);
}

/* A second path is often an input that lacks its flag. */
static sl_status read_config(const char *path, int number, sl_config **config, sl_error *err)
{
    sl_error why = {0};
    if (sl_config_read(path, config, &why) == SL_OK)
        return SL_OK;
    const bool doubtful = number > 0 && !strcasestr(path, ".ini") && !strstr(why.message, " -i");
    return sl_error_set(
        err, why.status, NULL, "%.1900s%s", why.message,
        doubtful ? " (this was taken for a config; name an input with -i, and quote a glob)" : "");
}

static sl_status check_apart(const sl_group *group, const sl_partner *partner, sl_error *err)
{
    for (const sl_partner *p = group->partners; p < partner; p++) {
        SL_TRY(sl_graph_check_apart(sl_partner_graph(partner), sl_partner_graph(p), p->path, err));
        SL_TRY(sl_graph_check_apart(sl_partner_graph(p), sl_partner_graph(partner), partner->path,
                                    err));
    }
    return SL_OK;
}

static sl_status load_partners(sl_group *group, const sl_instance_params *params,
                               const sl_overrides *routed, sl_error *err)
{
    for (int n = 0; n < group->count; n++) {
        sl_partner *p = &group->partners[n];
        sl_instance_params own = *params;
        own.path = p->path;
        own.overrides = routed[n];
        own.lends_config = true;
        sl_instance_adopt(&own, p->config, &p->instance, &p->err);
        SL_TRY(heed(group, p, err));
        SL_TRY(p->instance ? SL_OK : sl_graph_create_remains(p->config, &p->remains, err));
        SL_TRY(check_apart(group, p, err));
    }
    return SL_OK;
}

sl_status sl_group_load(const sl_instance_params *params, const char *const *paths, int count,
                        sl_group *group, sl_error *err)
{
    *group = (sl_group){0};
    if (count > SL_MOST_PARTNERS)
        return sl_refuse(err, NULL, "%d configs are too many for one run; the limit is %d", count,
                         SL_MOST_PARTNERS);
    if (!(group->partners = calloc((size_t)count, sizeof *group->partners)))
        return sl_out_of_memory(err);
    group->count = count;
    for (int n = 0; n < count; n++) {
        group->partners[n].path = paths[n];
        group->partners[n].result.limit_node = SL_NONE;
        give_name(group, &group->partners[n]);
        SL_TRY(read_config(paths[n], n, &group->partners[n].config, err));
    }
    sl_overrides routed[SL_MOST_PARTNERS] = {params->overrides};
    SL_TRY(count > 1 ? sl_group_route(group, &params->overrides, routed, err) : SL_OK);
    return load_partners(group, params, routed, err);
}

sl_status sl_group_plan(sl_group *group, sl_error *err)
{
    if (group->count == 1) {
        sl_instance_plan(group->partners->instance, &group->partners->err);
        return heed(group, group->partners, err);
    }
    sl_instance *opened[SL_MOST_PARTNERS];
    int count = 0, streams = 0;
    for (const sl_partner *p = group->partners; p < group->partners + group->count; p++)
        streams += p->instance ? sl_instance_most_streams(p->instance) : 0;
    for (sl_partner *p = group->partners; p < group->partners + group->count; p++) {
        if (sl_partner_is_well(p) && sl_instance_open(p->instance, streams, &p->err) == SL_OK)
            opened[count++] = p->instance;
        SL_TRY(heed(group, p, err));
    }
    SL_TRY(sl_instances_share(opened, count, err));
    for (sl_partner *p = group->partners; p < group->partners + group->count; p++) {
        if (sl_partner_is_well(p))
            sl_instance_plan(p->instance, &p->err);
        SL_TRY(heed(group, p, err));
    }
    return SL_OK;
}

void sl_group_release(sl_group *group)
{
    for (int n = 0; n < group->count; n++) {
        sl_instance_destroy(group->partners[n].instance);
        sl_graph_destroy(group->partners[n].remains);
        sl_config_destroy(group->partners[n].config);
        free(group->partners[n].flags);
    }
    free(group->partners);
    *group = (sl_group){0};
}
