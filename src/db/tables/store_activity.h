/* What campaigns, arenas and solvers are doing at the moment. Only the views read it. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* `cores` maps each kind of work to the number that it holds. */
bool store_campaign_activity(Store *store, int64_t campaign, json_object *cores, GError **error);
/* `activity` is {seconds, jobs: [{job, subject}]}. This is also the arena's heartbeat: 30 s without one, and it counts
 * as lost. */
bool store_arena_activity(Store *store, int64_t arena, json_object *activity, GError **error);

/* A solver that was not heard from for a minute is no longer listed. */
bool store_solver_heartbeat(Store *store, const char *owner, unsigned jobs, GError **error);
bool store_solver_leave(Store *store, const char *owner, GError **error);
/* [{host, jobs, seen_at}] */
json_object *store_solvers(Store *store, GError **error);
