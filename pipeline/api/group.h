/* Configs that run at the same time, each on threads of its own, and share their devices. */
#ifndef SL_API_GROUP_H
#define SL_API_GROUP_H

#include "api/instance.h"

#define SL_MOST_PARTNERS 64

/* One config of a group. Once `err` is set, the group goes on without it. */
typedef struct {
    const char *path;
    sl_description name; /* "job" for "configs/job.ini"; "job-2" for a second of that name */
    sl_instance *instance;
    sl_run_params run; /* for the caller to set; its `progress` and `meet` are the group's */
    sl_run_result result;
    sl_error err;

    sl_config *config;
    sl_graph *remains;  /* if it dropped out while loading: knows its files, and has no nodes */
    const char **flags; /* holds the overrides that are for this one */
} sl_partner;

typedef struct {
    sl_partner *partners;
    int count;
} sl_group;

static inline bool sl_partner_is_well(const sl_partner *partner)
{
    return partner->err.status == SL_OK;
}

/* Once the group is loaded: what an output must not clash with. */
static inline const sl_graph *sl_partner_graph(const sl_partner *partner)
{
    return partner->instance ? partner->instance->graph : partner->remains;
}

/*
 * As sl_instance_load and sl_instance_plan, for each of `paths`. The group fails if one config is
 * wrong or two clash; one whose input or device is missing only drops out, unless it is alone.
 * Whatever the status, `group` is to be released.
 */
sl_status sl_group_load(const sl_instance_params *params, const char *const *paths, int count,
                        sl_group *group, sl_error *err);
sl_status sl_group_plan(sl_group *group, sl_error *err);

/* Returns when all have ended; each has its own `result` and `err`. The `progress` of `watch` is
 * told of them together. */
void sl_group_run(sl_group *group, const sl_run_params *watch);

void sl_group_release(sl_group *group);

/* The partner's error, which names its config if there are several. */
sl_error sl_partner_error(const sl_group *group, const sl_partner *partner);

#endif
