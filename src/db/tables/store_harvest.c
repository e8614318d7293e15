#include "db/tables/store_harvest.h"

#include "db/sql_query.h"

/* A blocker that was recorded before there were tags has nothing to be found by. */
static const char pending_sql[] =
    "SELECT coalesce(json_agg(solve), '[]') FROM ("
    "    SELECT s.number, b.record AS blocker, s.method, s.example, s.edges_gained FROM aafl.verified_solves s"
    "    JOIN aafl.blockers b ON b.campaign_id = s.campaign_id AND b.key = s.blocker_key"
    "    WHERE s.campaign_id = $1 AND s.template IS NULL AND b.record->'tags' <> '[]'"
    "    ORDER BY s.number LIMIT 64) solve";

json_object *store_harvest_pending(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) result = query(store, error, pending_sql, P_INTEGER(campaign));
    return result ? cell_json(result, 0, 0) : NULL;
}

bool store_harvest_commit(Store *memory, json_object *template, GError **error)
{
    return execute(memory, error,
                   "INSERT INTO aafl.templates AS t (record) VALUES ($1)"
                   " ON CONFLICT (name) DO UPDATE SET record = excluded.record, stored_at = now()"
                   " WHERE t.record->>'origin' = 'harvested' AND t.edges_gained < ($1->>'edges_gained')::integer",
                   P_JSON(template));
}

bool store_harvest_mark(Store *store, int64_t campaign, int64_t number, const char *template, GError **error)
{
    return execute(store, error, "UPDATE aafl.solutions SET template = $3 WHERE campaign_id = $1 AND number = $2",
                   P_INTEGER(campaign), P_INTEGER(number), P_TEXT(template));
}
