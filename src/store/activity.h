/* What campaigns and arenas are doing at the moment. Only the views read it. */
#pragma once

#include "base/json.h"
#include "store/store.h"

/* `cores` maps each kind of work to the number that it holds. */
bool store_campaign_activity(Store *store, int64_t campaign, json_object *cores, GError **error);
/* `activity` is {seconds, jobs: [{job, subject}]}. This is also the arena's heartbeat: 30 s without one, and it counts
 * as lost. */
bool store_arena_activity(Store *store, int64_t arena, json_object *activity, GError **error);
