#include "db/tables/store_status.h"

#include "common/records/blocker.h"
#include "db/sql_query.h"
#include "db/tables/store_history.h"
#include "db/tables/store_work_counts.h"

typedef struct {
    const char *name, *in_record;
} Member;

// clang-format off
#define PLACE_MEMBERS {"module", "module"}, {"address", "address"}, {"function", "function"}, {"source", "source"}, \
    {"condition", "condition"}
static const Member blocker_members[] = {PLACE_MEMBERS, {"bytes", "bytes"}, {"rank_reason", "reason"},
    {"hides", "hides"}, {0}};
static const Member guard_members[] = {PLACE_MEMBERS, {"kind", "kind"}, {"covered", "bytes"}, {"stored", "stored"}, {0}};
// clang-format on

/* Replaces each row's `record` with its location and the members that people read. */
static void unfold_records(json_object *rows, const Member *members)
{
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        const json_object *record = json_object_object_get(row, "record");
        g_autoptr(Blocker) blocker = blocker_from_json(record);
        g_autofree char *location = solution_location(blocker, json_text(row, "method"));
        json_set_text(row, "location", location);
        for (const Member *member = members; member && member->name; member++)
            json_set_text(row, member->name, json_text(record, member->in_record));
        if (members == blocker_members) {
            json_object_object_add(row, "tags", tags_to_json(blocker ? blocker->tags : 0));
            json_set_integer(row, "hidden_lines", blocker ? blocker->hidden_lines : 0);
        }
        json_object_object_del(row, "record");
    }
}

static bool fill_columns(Store *store, json_object *campaigns, GError **error)
{
    g_autoptr(json_object) ids = json_object_new_array();
    json_each (campaign, campaigns)
        json_object_array_add(ids, json_object_get(json_member(campaign, "id")));
    // clang-format off
    g_autoptr(PGresult) rows = query(store, error,
        "SELECT json_build_object('blind_spots', coalesce(blind_spots, '[]'),"
        "     'fuzzer_seconds', round(fuzzer_seconds::numeric, 1),"
        "     'aafl_seconds', round(aafl_seconds::numeric, 1), 'taken_seconds', round(taken_seconds::numeric, 1),"
        "     'last_edge_seconds', CASE WHEN last_edge_at > created_at THEN " SECONDS_RUN("last_edge_at") " END)"
        " FROM jsonb_array_elements_text($1) WITH ORDINALITY AS wanted (id, position)"
        " LEFT JOIN aafl.campaigns c ON c.id = wanted.id::bigint ORDER BY position", P_JSON(ids));
    // clang-format on
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        g_autoptr(json_object) columns = cell_json(rows, row, 0);
        json_share(json_object_array_get_idx(campaigns, (size_t)row), columns, "blind_spots", "fuzzer_seconds",
                   "aafl_seconds", "taken_seconds", "last_edge_seconds", NULL);
    }
    return rows != NULL;
}

json_object *store_status(Store *store, const StatusQuery *wanted, GError **error)
{
    g_autoptr(PGresult) result = query(store, error, "SELECT status FROM aafl.status($1, $2, $3)",
                                       P_INTEGER(wanted->campaign), P_TEXT(wanted->name), P_INTEGER(wanted->rows));
    if (!result)
        return NULL;
    g_autoptr(json_object) status = cell_json(result, 0, 0);
    unfold_records(json_object_object_get(status, "blockers"), blocker_members);
    unfold_records(json_object_object_get(status, "guards"), guard_members);
    unfold_records(json_object_object_get(status, "solutions"), NULL);
    if (!fill_columns(store, json_member(status, "campaigns"), error))
        return NULL;
    return store_work_counts_fill(store, json_member(status, "campaigns"), error) ? g_steal_pointer(&status) : NULL;
}

bool store_has_project(Store *store, const char *campaign_name, const char *arena_name, bool *found, GError **error)
{
    g_autoptr(PGresult) row = query(store, error,
                                    "SELECT EXISTS (SELECT FROM aafl.campaigns WHERE name = $1)"
                                    "    OR EXISTS (SELECT FROM aafl.arenas WHERE project = $2)",
                                    P_TEXT(campaign_name), P_TEXT(arena_name));
    *found = row && cell_flag(row, 0, 0);
    return row != NULL;
}

/* Among equals, blockers that were tried come first: their reasons are what a person can act on. */
#define WORST_FIRST "ORDER BY hidden DESC, severity, state = 'waiting', score DESC, key"

/* All open blockers are sorted only once, and by no JSON. The LIMIT tells the planner how few are read whole. */
// clang-format off
static const char places_sql[] =
    "WITH open AS ("
    "     SELECT id, key, severity, state, score,"
    "         CASE WHEN jsonb_typeof(record->'hidden_lines') = 'number' THEN (record->'hidden_lines')::numeric"
    "              ELSE 0 END AS hidden,"
    "         concat(record->>'function', ' ',"
    "                coalesce(record->>'source', concat(record->>'module', '+', record->>'address')))"
    "             COLLATE \"C\" AS place"
    "     FROM aafl.blocker_status WHERE campaign = $1 AND stored_state IN ('waiting', 'active', 'failed')),"
    " ranked AS ("
    "     SELECT id, key, severity, state, score, hidden,"
    "         count(*) OVER at_place AS blockers, row_number() OVER at_place AS rank"
    "     FROM open WINDOW at_place AS ("
    "         PARTITION BY place " WORST_FIRST " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),"
    " worst AS (SELECT * FROM ranked WHERE rank = 1),"
    " listed AS (SELECT id, blockers, row_number() OVER (" WORST_FIRST ") AS position"
    "     FROM (SELECT * FROM worst " WORST_FIRST " LIMIT $2) foremost)"
    " SELECT row_to_json(shown), (SELECT count(*) FROM worst) FROM listed, LATERAL ("
    "     SELECT campaign, key, record, severity, score, forced, attempts, state, reason, queued_at, finished_at,"
    "         retry_at, blockers"
    "     FROM aafl.blocker_status WHERE id = listed.id LIMIT 1) shown ORDER BY position";
// clang-format on

json_object *store_campaign_places(Store *store, int64_t campaign, unsigned most, GError **error)
{
    g_autoptr(PGresult) rows = query(store, error, places_sql, P_INTEGER(campaign), P_INTEGER(most));
    if (!rows)
        return NULL;
    json_object *places = json_object_new_object(), *blocking = json_list(places, "blocking");
    json_set_integer(places, "blocking_places", PQntuples(rows) > 0 ? cell_integer(rows, 0, 1) : 0);
    for (int row = 0; row < PQntuples(rows); row++)
        json_object_array_add(blocking, cell_json(rows, row, 0));
    unfold_records(blocking, blocker_members);
    return places;
}
