#include "store/activity.h"

#include "store/query.h"

bool store_campaign_activity(Store *store, int64_t campaign, json_object *cores, GError **error)
{
    return execute(store, error, "UPDATE aafl.campaigns SET activity = $2 WHERE id = $1", P_INTEGER(campaign),
                   P_JSON(cores));
}

bool store_arena_activity(Store *store, int64_t arena, json_object *activity, GError **error)
{
    return execute(store, error, "UPDATE aafl.arenas SET activity = $2, heartbeat_at = now() WHERE id = $1",
                   P_INTEGER(arena), P_JSON(activity));
}
