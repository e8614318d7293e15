#include "db/tables/store_history.h"

#include "common/records/blocker.h"
#include "db/sql_query.h"

#define STANDS                                                                                                         \
    "record->'dismissed' IS DISTINCT FROM 'true' AND record->>'reason' IS NULL"                                        \
    " AND record->>'state' IS DISTINCT FROM 'fixed'"

/* A set of branches is a text of '0' and '1'. */
static const char arenas_sql[] =
    "SELECT coalesce(json_agg(arena ORDER BY id), '[]') FROM ("
    " SELECT a.id, a.uuid, project AS name, run, host, directory,"
    "     CASE WHEN ended_at IS NOT NULL THEN 'stopped' WHEN live THEN 'running' ELSE 'lost' END AS state,"
    "     CASE WHEN ended_at IS NOT NULL THEN a.state->>'stop_reason' END AS stop_reason,"
    "     created_at AS started_at, heartbeat_at, ended_at,"
    "     coalesce(CASE WHEN live THEN activity->'jobs' END, '[]') AS activity,"
    "     round(greatest((a.state->>'seconds')::numeric, (activity->>'seconds')::numeric, 0), 1) AS seconds,"
    "     coalesce(a.state->'timeline'->-1->'branches', '0') AS covered,"
    "     (SELECT coalesce(sum(branches), 0) FROM ("
    "          SELECT max(length(record->>'hits')) AS branches FROM aafl.harnesses WHERE arena_id = a.id"
    "          GROUP BY record->>'configuration') builds) AS branches,"
    "     (SELECT to_jsonb(m) - 'account_id' - 'campaign_id' - 'arena_id' FROM aafl.model_spend m"
    "      WHERE arena_id = a.id) AS model,"
    "     (SELECT coalesce(json_object_agg(state, count), '{}') FROM ("
    "          SELECT state, count(*) FROM aafl.harnesses WHERE arena_id = a.id GROUP BY 1) h) AS harness_counts,"
    "     (SELECT count(*) FROM aafl.findings WHERE arena_id = a.id AND " STANDS ") AS finding_count,"
    "     CASE WHEN $3 THEN coalesce(a.state->'timeline', '[]') END AS timeline,"
    "     (SELECT coalesce(json_agg(json_build_object('name', name, 'state', state, 'reason', record->'reason',"
    "              'origin', CASE WHEN record ? 'own' THEN 'library' ELSE 'generated' END, 'tier', record->'tier',"
    "              'branches', length(replace(coalesce(record->>'hits', ''), '0', '')))"
    "          ORDER BY state <> 'admitted', state <> 'queued', id), '[]')"
    "      FROM aafl.harnesses WHERE arena_id = a.id AND $3) AS harnesses,"
    "     (SELECT coalesce(json_agg(record - 'stack' - 'key' ORDER BY found_at), '[]')"
    "      FROM aafl.findings WHERE arena_id = a.id AND $3 AND " STANDS ") AS findings"
    " FROM aafl.arenas a, LATERAL (SELECT a.id IN (SELECT id FROM aafl.live_arenas) AS live) l"
    " WHERE ($1::text IS NULL OR project = $1) AND coalesce(uuid = $2::text, live OR NOT EXISTS ("
    "     SELECT FROM aafl.arenas WHERE project = a.project AND heartbeat_at > a.heartbeat_at))) arena";

json_object *store_arenas_status(Store *store, const ArenaQuery *wanted, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error, arenas_sql, P_TEXT(wanted->project), P_TEXT(wanted->uuid), P_FLAG(wanted->detailed));
    return row ? cell_json(row, 0, 0) : NULL;
}

json_object *store_campaign_details(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) row = query(
        store, error,
        "SELECT coalesce((SELECT row_to_json(t) FROM ("
        "    SELECT program, target->'input_file' AS input_file, target->'directory' AS working_directory,"
        "        target->'extension' AS extension,"
        "        ARRAY(SELECT v FROM jsonb_array_elements_text(target->'env') v"
        "              WHERE v ~ '^(LD_LIBRARY_PATH|LD_PRELOAD|AFL_PRELOAD|QEMU_LD_PREFIX)=.') AS loader_environment,"
        "        record - 'uncovered' AS census, record->'uncovered' AS uncovered,"
        "        (SELECT count(*) FROM aafl.solutions WHERE campaign_id = $1 AND state = 'delivered')"
        "            AS payloads_unsettled"
        "    FROM aafl.campaigns LEFT JOIN aafl.censuses ON campaign_id = id WHERE id = $1) t), '{}')",
        P_INTEGER(campaign));
    return row ? cell_json(row, 0, 0) : NULL;
}

#define RECORD_OF(row)                                                                                                 \
    "coalesce((SELECT record FROM aafl.blockers WHERE campaign_id = $1 AND key = " row ".blocker_key),"                \
    "         (SELECT record FROM aafl.guards WHERE campaign_id = $1 AND key = " row ".guard_key))"

/* Beyond 200 solutions with a gain, neighbours in time are summed and named after the greatest of them. */
// clang-format off
static const char gains_sql[] =
    "WITH s AS (SELECT blocker_key, guard_key, method, edges_gained, settled_at, number,"
    "               ntile(200) OVER (ORDER BY settled_at, number) AS part"
    "           FROM aafl.solutions WHERE campaign_id = $1 AND edges_gained > 0),"
    " landing AS (SELECT DISTINCT ON (part) part, blocker_key, guard_key, method,"
    "                 max(settled_at) OVER same AS time, sum(edges_gained) OVER same AS gained,"
    "                 count(*) OVER same AS inputs"
    "             FROM s WINDOW same AS (PARTITION BY part) ORDER BY part, edges_gained DESC),"
    " gain AS (SELECT blocker_key, guard_key, (array_agg(method ORDER BY number))[1] AS method,"
    "              min(settled_at) AS time, sum(edges_gained) AS gained, count(*) AS inputs"
    "          FROM s GROUP BY 1, 2, CASE WHEN blocker_key IS NULL THEN method END"
    "          ORDER BY gained DESC, time LIMIT 200)"
    " SELECT json_build_object("
    "     'landings', (SELECT coalesce(json_agg(t ORDER BY time), '[]') FROM ("
    "         SELECT time, " SECONDS_RUN("time") " AS seconds, gained, inputs, method,"
    "             " RECORD_OF("landing") " AS record FROM landing) t),"
    "     'gains', (SELECT coalesce(json_agg(t ORDER BY gained DESC, seconds), '[]') FROM ("
    "         SELECT " SECONDS_RUN("time") " AS seconds, gained, inputs, method,"
    "             " RECORD_OF("gain") " AS record FROM gain) t))"
    " FROM aafl.campaigns c WHERE id = $1";
// clang-format on

/* One line of source is several blockers: for each caller, pass and side. */
static json_object *sum_by_place(json_object *gains)
{
    json_object *sums = json_object_new_array();
    g_autoptr(GHashTable) by_place = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (gain, gains) {
        json_object *sum = g_hash_table_lookup(by_place, json_text(gain, "location"));
        if (!sum) {
            json_object_array_add(sums, json_object_get(gain));
            g_hash_table_insert(by_place, (char *)json_text(gain, "location"), gain);
            continue;
        }
        json_set_integer(sum, "gained", json_integer(sum, "gained") + json_integer(gain, "gained"));
        json_set_integer(sum, "inputs", json_integer(sum, "inputs") + json_integer(gain, "inputs"));
        if (json_number(gain, "seconds") < json_number(sum, "seconds"))
            json_share(sum, gain, "seconds", "method", NULL);
    }
    return sums;
}

static int greatest_gain_first(const void *first, const void *second)
{
    return (int)(json_integer(*(json_object *const *)second, "gained") -
                 json_integer(*(json_object *const *)first, "gained"));
}

static void name_places(json_object *rows)
{
    json_each (row, rows) {
        g_autoptr(Blocker) blocker = blocker_from_json(json_member(row, "record"));
        g_autofree char *location = solution_location(blocker, json_text(row, "method"));
        json_set_text(row, "location", location);
        json_object_object_del(row, "record");
    }
}

json_object *store_campaign_gains(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, gains_sql, P_INTEGER(campaign));
    if (!row)
        return NULL;
    json_object *gains = PQntuples(row) ? cell_json(row, 0, 0) : json_object_new_object();
    name_places(json_list(gains, "landings"));
    name_places(json_list(gains, "gains"));
    json_object_object_add(gains, "gains", sum_by_place(json_member(gains, "gains")));
    json_object_array_sort(json_member(gains, "gains"), greatest_gain_first);
    return gains;
}

bool store_blocker_input(Store *store, int64_t campaign, const char *key, GBytes **input, GError **error)
{
    g_autoptr(PGresult) row = query(store, error,
                                    "SELECT content FROM aafl.blockers JOIN aafl.inputs ON hash = input_hash"
                                    " WHERE campaign_id = $1 AND key = $2",
                                    P_INTEGER(campaign), P_TEXT(key));
    *input = row && PQntuples(row) ? cell_bytes(row, 0, 0) : NULL;
    return row != NULL;
}

bool store_census_save(Store *store, int64_t campaign, json_object *record, GError **error)
{
    return execute(store, error,
                   "INSERT INTO aafl.censuses VALUES ($1, $2) ON CONFLICT (campaign_id) DO UPDATE SET record = $2",
                   P_INTEGER(campaign), P_JSON(record));
}
