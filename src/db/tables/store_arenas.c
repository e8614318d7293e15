#include "db/tables/store_arenas.h"

#include "common/base/error.h"
#include "db/sql_query.h"

#define SELECT_STORED                                                                                                  \
    " SELECT json_build_object('id', id, 'state', state,"                                                              \
    "     'harnesses', (SELECT coalesce(json_agg(record ORDER BY h.id), '[]') FROM aafl.harnesses h"                   \
    "                   WHERE arena_id = a.id),"                                                                       \
    "     'findings', (SELECT coalesce(json_agg(record ORDER BY found_at), '[]') FROM aafl.findings"                   \
    "                  WHERE arena_id = a.id))"

static const char open_sql[] =
    "WITH a AS (INSERT INTO aafl.arenas (uuid, project, run, host, directory) VALUES ($1, $2, $3, $4, $5)"
    "           ON CONFLICT (uuid) DO UPDATE SET host = $4, directory = $5, heartbeat_at = now(), ended_at = NULL"
    "           RETURNING id, state)" SELECT_STORED " FROM a";

json_object *store_arena_open(Store *store, const json_object *spec, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error, open_sql, P_TEXT(json_text(spec, "uuid")), P_TEXT(json_text(spec, "project")),
              P_TEXT(json_text(spec, "run")), P_TEXT(g_get_host_name()), P_TEXT(json_text(spec, "run_directory")));
    return row ? cell_json(row, 0, 0) : NULL;
}

json_object *store_arena_read(Store *store, int64_t arena, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, SELECT_STORED " FROM aafl.arenas a WHERE id = $1", P_INTEGER(arena));
    if (row && !PQntuples(row))
        fail(error, "the arena is no longer in the database");
    return row && PQntuples(row) ? cell_json(row, 0, 0) : NULL;
}

bool store_arena_save(Store *store, int64_t arena, json_object *state, bool ended, GError **error)
{
    return execute(
        store, error,
        "UPDATE aafl.arenas SET state = $2, heartbeat_at = now(), ended_at = CASE WHEN $3 THEN now() END WHERE id = $1",
        P_INTEGER(arena), P_JSON(state), P_FLAG(ended));
}

bool store_harness_save(Store *store, int64_t arena, json_object *record, GError **error)
{
    return execute(store, error,
                   "INSERT INTO aafl.harnesses (arena_id, name, record) VALUES ($1, $2, $3)"
                   " ON CONFLICT (arena_id, name) DO UPDATE SET record = $3",
                   P_INTEGER(arena), P_TEXT(json_text(record, "name")), P_JSON(record));
}

/* The key of a row is the finding's id, or in a row of release 0.1.0 its class of fault and function. */
bool store_finding_save(Store *store, int64_t arena, json_object *finding, GError **error)
{
    return execute(store, error,
                   "INSERT INTO aafl.findings (arena_id, key, record) VALUES ($1, coalesce("
                   "    (SELECT key FROM aafl.findings WHERE arena_id = $1 AND record->>'id' = $2 LIMIT 1), $2), $3)"
                   " ON CONFLICT (arena_id, key) DO UPDATE SET record = $3",
                   P_INTEGER(arena), P_TEXT(json_text(finding, "id")), P_JSON(finding));
}

json_object *store_arena_costs(Store *store, int64_t arena, GError **error)
{
    g_autoptr(PGresult) row = query(store, error,
                                    "SELECT coalesce(json_object_agg(subject, usd), '{}') FROM ("
                                    "    SELECT subject, round(sum(cost_usd)::numeric, 6) AS usd"
                                    "    FROM aafl.model_calls c JOIN aafl.model_accounts a ON a.id = c.account_id"
                                    "    WHERE arena_id = $1 GROUP BY subject) costs",
                                    P_INTEGER(arena));
    return row ? cell_json(row, 0, 0) : NULL;
}
