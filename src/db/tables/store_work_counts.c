#include "db/tables/store_work_counts.h"

#include "db/sql_query.h"

bool store_work_counts_add(Store *store, int64_t campaign, json_object *result, GError **error)
{
    g_autoptr(json_object) counts = json_object_new_object();
    json_share(counts, result, "methods", "tactics", NULL);
    /* Rows are locked in one order, so that two solvers cannot deadlock. */
    return !json_member(result, "tactics") ||
           execute(store, error,
                   "INSERT INTO aafl.work_counts AS old SELECT $1, kind.key, one.key, count.*"
                   " FROM jsonb_each($2) kind, jsonb_each(kind.value) one,"
                   "     jsonb_to_record(one.value) AS count (tries bigint, wins bigint, edges bigint, seconds float8)"
                   " ORDER BY 2, 3 ON CONFLICT (campaign_id, kind, name) DO UPDATE SET"
                   "     tries = old.tries + excluded.tries, wins = old.wins + excluded.wins,"
                   "     edges = old.edges + excluded.edges, seconds = old.seconds + excluded.seconds",
                   P_INTEGER(campaign), P_JSON(counts));
}

bool store_work_counts_fill(Store *store, json_object *campaigns, GError **error)
{
    g_autoptr(json_object) ids = json_object_new_array();
    json_each (campaign, campaigns)
        json_object_array_add(ids, json_object_get(json_member(campaign, "id")));
    g_autoptr(PGresult) rows = query(
        store, error,
        "SELECT coalesce(json_object_agg(name, counts ORDER BY name) FILTER (WHERE kind = 'methods'), '{}'),"
        "     coalesce(json_object_agg(name, counts ORDER BY name) FILTER (WHERE kind = 'tactics'), '{}')"
        " FROM jsonb_array_elements_text($1) WITH ORDINALITY AS wanted (id, position)"
        " LEFT JOIN aafl.work_counts ON campaign_id = id::bigint,"
        "     json_build_object('tries', tries, 'wins', wins, 'edges', edges, 'seconds', round(seconds::numeric, 3))"
        "     AS counts GROUP BY position ORDER BY position",
        P_JSON(ids));
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        json_object *campaign = json_object_array_get_idx(campaigns, (size_t)row);
        json_object_object_add(campaign, "methods", cell_json(rows, row, 0));
        json_object_object_add(campaign, "tactics", cell_json(rows, row, 1));
    }
    return rows != NULL;
}
