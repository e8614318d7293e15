#include "db/tables/store_places.h"

#include "db/sql_query.h"
#include "db/tables/store_status.h"

/* Among equals, blockers that were tried come first: their reasons are what a person can act on. */
#define WORST_FIRST "ORDER BY hidden DESC, severity, state = 'waiting', score DESC, key"

static const char places_sql[] =
    "WITH open AS ("
    "     SELECT id, key, severity, state, score, coalesce(record->'hidden_lines', '0') AS hidden,"
    "         concat(record->>'function', ' ',"
    "                coalesce(record->>'source', concat(record->>'module', '+', record->>'address'))) COLLATE \"C\" AS "
    "place"
    "     FROM aafl.blocker_status WHERE campaign = $1 AND stored_state IN ('waiting', 'active', 'failed')),"
    " worst AS (SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY place) AS blockers,"
    "               row_number() OVER (PARTITION BY place " WORST_FIRST ") AS rank FROM open) ranked WHERE rank = 1),"
    " listed AS (SELECT id, blockers, row_number() OVER (" WORST_FIRST ") AS position FROM worst)"
    " SELECT json_build_object('blocking_places', (SELECT count(*) FROM worst), 'blocking', ("
    "     SELECT coalesce(jsonb_agg(to_jsonb(b) - '{id, stored_state}'::text[] || jsonb_build_object('blockers', "
    "blockers)"
    "                               ORDER BY position), '[]')"
    "     FROM listed JOIN aafl.blocker_status b USING (id) WHERE position <= $2))";

json_object *store_campaign_places(Store *store, int64_t campaign, unsigned most, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, places_sql, P_INTEGER(campaign), P_INTEGER(most));
    json_object *places = row ? cell_json(row, 0, 0) : NULL;
    if (places)
        store_unfold_blockers(json_member(places, "blocking"));
    return places;
}
