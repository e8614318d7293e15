#include "db/tables/store_status.h"

#include "common/records/blocker.h"
#include "db/sql_query.h"
#include "db/tables/store_history.h"

/* A blocker whose solver or campaign has gone is not being worked, though nobody may be left to record that. */
#define ABANDONED "(b.state = 'active' AND (b.lease_until < now() OR NOT c.live))"
#define COUNTED(condition) "coalesce(sum(count) FILTER (WHERE " condition "), 0)"

/* $1 to $3 are the StatusQuery. Every list is read from an index up to its limit, so only counting grows with size. */
// clang-format off
static const char status_sql[] =
    "WITH c AS ("
    "     SELECT *, id IN (SELECT id FROM aafl.live_campaigns) AS live FROM aafl.campaigns"
    "     WHERE ($1::bigint = 0 OR id = $1) AND ($2::text IS NULL OR name = $2)),"

    /* Counted for all campaigns at once: if one holds most rows, the planner would scan them all for each. */
    " kinds AS MATERIALIZED ("
    "     SELECT campaign_id, state, severity, count(*) FROM aafl.blockers"
    "     WHERE campaign_id = ANY (ARRAY(SELECT id FROM c)) GROUP BY 1, 2, 3),"
    " fates AS MATERIALIZED ("
    "     SELECT campaign_id, state, count(*), sum(edges_gained) AS gained FROM aafl.solutions"
    "     WHERE campaign_id = ANY (ARRAY(SELECT id FROM c)) GROUP BY 1, 2),"
    " harvests AS MATERIALIZED ("
    "     SELECT campaign_id, count(*), count(template) AS committed FROM aafl.verified_solves"
    "     WHERE campaign_id = ANY (ARRAY(SELECT id FROM c)) GROUP BY 1),"

    " campaign AS ("
    "     SELECT c.id, uuid, name, host, output, target->'argv' AS target, build, stall_reason,"
    "         CASE WHEN ended_at IS NOT NULL THEN 'stopped' WHEN NOT live THEN 'lost'"
    "              WHEN stall_reason IS NOT NULL THEN 'stalled' ELSE 'running' END AS state,"
    "         started_at, heartbeat_at, ended_at,"
    "         round(extract(epoch FROM latest - started_at)) AS run_seconds,"
    "         edges, total_edges, execs, execs_per_second, cycles, corpus, crashes, hangs,"
    "         total AS stalls_detected, total - waiting - active AS stalls_processed, injected AS payloads_injected,"
    "         waiting + abandoned AS queue_size, active - abandoned AS active_stalls,"
    "         solved AS stalls_solved, failed AS stalls_failed, imported AS payloads_imported, gained AS edges_gained,"
    "         harvest, harvest_verified, harvest_committed,"
    "         coalesce(react_turns_total, 0) AS react_turns_total, coalesce(llm_calls_total, 0) AS llm_calls_total,"
    "         to_jsonb(spend) - '{account_id, campaign_id, arena_id}'::text[] AS model,"
    "         inputs_repaired, finds_dropped, crashes_confirmed, crashes_unconfirmed, accept_marker, accepted_at,"
    "         greatest(" SECONDS_RUN("latest") ", 0) AS seconds, blocker_counts,"
    "         CASE WHEN live THEN activity ELSE '{}' END AS activity,"
    "         (SELECT coalesce(json_agg(t ORDER BY time), '[]') FROM ("
    "              SELECT taken_at AS time, " SECONDS_RUN("taken_at") " AS seconds, edges, execs, corpus, crashes"
    "              FROM aafl.samples WHERE campaign_id = c.id AND $3::integer > 0) t) AS timeline"
    "     FROM c LEFT JOIN aafl.model_spend spend ON spend.campaign_id = c.id, coalesce(ended_at, CASE WHEN live THEN now() ELSE heartbeat_at END) AS latest,"
    "     LATERAL (SELECT " COUNTED("true") " AS total, " COUNTED("state = 'waiting'") " AS waiting,"
    "                  " COUNTED("state = 'active'") " AS active, " COUNTED("state = 'solved'") " AS solved,"
    "                  " COUNTED("state = 'failed'") " AS failed,"
    "                  coalesce(json_agg(kind ORDER BY severity, state), '[]') AS blocker_counts"
    "              FROM (SELECT state, severity, count FROM kinds WHERE campaign_id = c.id) kind) blockers,"
    "     LATERAL (SELECT count(*) AS abandoned FROM aafl.blockers b WHERE campaign_id = c.id AND " ABANDONED ") lost,"
    "     LATERAL (SELECT " COUNTED("true") " AS harvest_verified, coalesce(sum(committed), 0) AS harvest_committed"
    "              FROM harvests WHERE campaign_id = c.id) harvested,"
    "     LATERAL (SELECT " COUNTED("state <> 'pending'") " AS injected, " COUNTED("state = 'imported'") " AS imported,"
    "                  coalesce(sum(gained), 0) AS gained FROM fates WHERE campaign_id = c.id) solutions),"

    " blocker AS ("
    "     SELECT c.id AS campaign, b.key, b.record, b.severity, b.score, b.forced, b.attempts,"
    "         CASE WHEN " ABANDONED " THEN 'waiting' ELSE b.state END AS state,"
    "         CASE WHEN " ABANDONED " THEN 'its attempt was interrupted' ELSE b.reason END AS reason,"
    "         b.queued_at, b.finished_at, CASE WHEN b.state = 'failed' THEN b.retry_at END AS retry_at"
    "     FROM c, unnest(enum_range(NULL::aafl.blocker_state)) AS listed (state),"
    "     LATERAL (SELECT * FROM aafl.blockers WHERE campaign_id = c.id AND state = listed.state"
    "              ORDER BY forced DESC, severity, score DESC, id LIMIT $3) b),"

    " guard AS ("
    "     SELECT c.id AS campaign, g.key, g.record, g.state, g.reason, g.repaired AS inputs_repaired,"
    "         g.refused AS inputs_refused, g.false_crashes, g.found_at,"
    "         (SELECT coalesce(sum(edges_gained), 0) FROM aafl.solutions"
    "          WHERE campaign_id = c.id AND guard_key = g.key AND edges_gained > 0) AS edges_gained"
    "     FROM c JOIN aafl.guards g ON g.campaign_id = c.id WHERE $3::integer > 0),"

    " solution AS ("
    "     SELECT c.id AS campaign, s.number, s.input_hash AS hash, s.blocker_key AS blocker, s.method, s.replay,"
    "         s.guard_key AS guard,"
    "         s.state, s.state = 'imported' AS imported, s.edges_gained, s.found_at, s.delivered_at, s.settled_at,"
    "         coalesce((SELECT record FROM aafl.blockers WHERE campaign_id = c.id AND key = s.blocker_key),"
    "                  (SELECT record FROM aafl.guards WHERE campaign_id = c.id AND key = s.guard_key)) AS record"
    "     FROM c, LATERAL (SELECT * FROM aafl.solutions WHERE campaign_id = c.id ORDER BY number DESC LIMIT $3) s)"

    " SELECT row_to_json(status) FROM ("
    "     SELECT coalesce(sum(stalls_detected), 0) AS stalls_detected,"
    "         coalesce(sum(stalls_processed), 0) AS stalls_processed,"
    "         coalesce(sum(payloads_injected), 0) AS payloads_injected,"
    "         coalesce(sum(queue_size), 0) AS queue_size, coalesce(sum(active_stalls), 0) AS active_stalls,"
    "         coalesce(sum(stalls_solved), 0) AS stalls_solved, coalesce(sum(stalls_failed), 0) AS stalls_failed,"
    "         coalesce(sum(payloads_imported), 0) AS payloads_imported, coalesce(sum(edges_gained), 0) AS edges_gained,"
    "         coalesce(sum(harvest_verified), 0) AS harvest_verified,"
    "         coalesce(sum(harvest_committed), 0) AS harvest_committed,"
    "         coalesce(sum(react_turns_total), 0) AS react_turns_total,"
    "         coalesce(sum(llm_calls_total), 0) AS llm_calls_total,"
    "         coalesce(sum((model->>'cost_usd')::float8), 0) AS llm_cost_usd,"
    "         coalesce(json_agg(campaign ORDER BY id), '[]') AS campaigns,"
    "         (SELECT coalesce(json_agg(b ORDER BY b.campaign, state, forced DESC, severity, score DESC, key), '[]')"
    "          FROM blocker b) AS blockers,"
    "         (SELECT coalesce(json_agg(g ORDER BY g.campaign, state, found_at, key), '[]') FROM guard g) AS guards,"
    "         (SELECT coalesce(json_agg(s ORDER BY s.campaign, number), '[]') FROM solution s) AS solutions"
    "     FROM campaign) status";
// clang-format on

typedef struct {
    const char *name, *in_record;
} Member;

// clang-format off
#define PLACE_MEMBERS {"module", "module"}, {"address", "address"}, {"function", "function"}, {"source", "source"}, \
    {"condition", "condition"}
static const Member blocker_members[] = {PLACE_MEMBERS, {"bytes", "bytes"}, {"rank_reason", "reason"}, {0}};
static const Member guard_members[] = {PLACE_MEMBERS, {"kind", "kind"}, {"covered", "bytes"}, {"stored", "stored"}, {0}};
// clang-format on

/* Replaces each row's `record` with its location and the members that people read. */
static void unfold_records(json_object *rows, const Member *members)
{
    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        const json_object *record = json_object_object_get(row, "record");
        g_autoptr(Blocker) blocker = blocker_from_json(record);
        g_autofree char *location = blocker_location(blocker);
        json_set_text(row, "location", location);
        for (const Member *member = members; member && member->name; member++)
            json_set_text(row, member->name, json_text(record, member->in_record));
        if (members == blocker_members)
            json_object_object_add(row, "tags", tags_to_json(blocker ? blocker->tags : 0));
        json_object_object_del(row, "record");
    }
}

json_object *store_status(Store *store, const StatusQuery *wanted, GError **error)
{
    g_autoptr(PGresult) result =
        query(store, error, status_sql, P_INTEGER(wanted->campaign), P_TEXT(wanted->name), P_INTEGER(wanted->rows));
    if (!result)
        return NULL;
    json_object *status = cell_json(result, 0, 0);
    unfold_records(json_object_object_get(status, "blockers"), blocker_members);
    unfold_records(json_object_object_get(status, "guards"), guard_members);
    unfold_records(json_object_object_get(status, "solutions"), NULL);
    return status;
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
