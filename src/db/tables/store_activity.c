#include "db/tables/store_activity.h"

#include "db/sql_query.h"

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

bool store_solver_heartbeat(Store *store, const char *owner, unsigned jobs, GError **error)
{
    return execute(store, error,
                   "WITH gone AS (DELETE FROM aafl.solvers WHERE seen_at < now() - interval '1 day' AND owner <> $1)"
                   " INSERT INTO aafl.solvers VALUES ($1, $2, $3)"
                   " ON CONFLICT (owner) DO UPDATE SET jobs = $3, seen_at = now()",
                   P_TEXT(owner), P_TEXT(g_get_host_name()), P_INTEGER(jobs));
}

bool store_solver_leave(Store *store, const char *owner, GError **error)
{
    return execute(store, error, "DELETE FROM aafl.solvers WHERE owner = $1", P_TEXT(owner));
}

json_object *store_solvers(Store *store, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error,
              "SELECT coalesce(json_agg(s ORDER BY host), '[]') FROM (SELECT host, jobs, seen_at FROM aafl.solvers"
              "    WHERE seen_at > greatest(now() - interval '1 minute', pg_postmaster_start_time())) s",
              P_NONE);
    return row ? cell_json(row, 0, 0) : NULL;
}
