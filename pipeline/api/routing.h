/* Decides which configs of a group each -i, -o and --set is for. */
#ifndef SL_API_ROUTING_H
#define SL_API_ROUTING_H

#include "api/group.h"

/*
 * Fills in routed[n] for each partner, whose `config` has been read. NAME:NODE is a node of the
 * config NAME; a plain NODE is that of every config that has one; and a path with no node is for
 * the first config with a reader, or a writer.
 */
sl_status sl_group_route(sl_group *group, const sl_overrides *given, sl_overrides *routed,
                         sl_error *err);

#endif
