/*
 * A solution is stored as soon as the worker announces it, once for each content. One job may pass a chain of checks;
 * the blockers further along are recorded as solved even if they were never queued. Solvers do not wait for each other:
 * the campaign's daemon gives the solutions that have arrived their numbers in the peer directory, before it writes
 * them. So after a crash the same file is written again, and numbers have no gaps. A repaired input from a patched
 * binary is a solution too, with no blocker, and so is a near miss of the quick pass. A branch that the quick pass
 * takes is recorded as a solved blocker with no attempts.
 */
#include "db/tables/store_solutions.h"

#include "db/sql_query.h"
#include "db/tables/blocker_row.h"

#define STORE_INPUT "WITH stored AS (INSERT INTO aafl.inputs (hash, content) VALUES ($2, $3) ON CONFLICT DO NOTHING)"
#define STORE_SOLUTION(columns, values)                                                                                \
    " INSERT INTO aafl.solutions (campaign_id, build, input_hash, " columns ", method)"                                \
    " SELECT id, build, $2, " values ", $5 FROM aafl.campaigns WHERE id = $1 ON CONFLICT DO NOTHING"                   \
    " RETURNING pg_notify('" CHANNEL_SOLUTIONS "', campaign_id::text)"

/* The solver that found the input keeps its lease, as its job goes on along the chain; any other solver on that blocker
 * is fenced. */
static const char add_sql[] = STORE_INPUT
    ", solved AS ("
    "     INSERT INTO aafl.blockers AS b (campaign_id, key, record, severity, score, input_hash, state, reason,"
    "                                     finished_at)"
    "     SELECT $1, r->>'key', r, (r->>'severity')::aafl.severity, (r->>'score')::float8, $2, 'solved',"
    "            'method: ' || $5, now() FROM (SELECT $4::jsonb AS r) record"
    "     ON CONFLICT (campaign_id, key) DO UPDATE SET state = 'solved', reason = excluded.reason, forced = false,"
    "         finished_at = now(), lease_token = CASE WHEN b.lease_token = $6 THEN b.lease_token END"
    "     WHERE b.state IN ('waiting', 'active', 'failed'))" STORE_SOLUTION("blocker_key, example, quick",
                                                                            "$4::jsonb->>'key', $7, $8");

static const char add_by_product_sql[] = STORE_INPUT STORE_SOLUTION("quick", "$4");
static const char add_repair_sql[] = STORE_INPUT STORE_SOLUTION("guard_key", "$4");

/* The campaign's row stays locked until the commit, so the numbers have no gaps and appear in order. */
static const char number_sql[] =
    "WITH arrived AS (SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM ("
    "     SELECT id FROM aafl.solutions WHERE campaign_id = $1 AND number IS NULL ORDER BY id FOR UPDATE) locked),"
    " reserved AS (UPDATE aafl.campaigns SET next_number = next_number + count FROM (SELECT count(*) FROM arrived) n"
    "              WHERE id = $1 AND count > 0 RETURNING next_number - count AS first)"
    " UPDATE aafl.solutions s SET number = first + place FROM arrived, reserved WHERE s.id = arrived.id";

#define SELECT_SOLUTIONS                                                                                               \
    "SELECT s.number, s.state, i.content, i.hash, s.method, coalesce(b.record, g.record), s.replay,"                   \
    "     b.key IS NULL AND NOT s.quick, s.quick"                                                                      \
    " FROM aafl.solutions s JOIN aafl.inputs i ON i.hash = s.input_hash"                                               \
    " LEFT JOIN aafl.blockers b ON b.campaign_id = s.campaign_id AND b.key = s.blocker_key"                            \
    " LEFT JOIN aafl.guards g ON g.campaign_id = s.campaign_id AND g.key = s.guard_key WHERE s.campaign_id = $1"

static const char *const state_names[] = {"pending", "delivered", "imported", "rejected"};

static bool add(Store *store, int64_t campaign, const Solution *solution, const char *example, int64_t lease,
                GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, solution->content);
    const char *method = solution->method ? solution->method : "unknown";
    if (!solution->blocker)
        return execute(store, error, add_by_product_sql, P_INTEGER(campaign), P_TEXT(hash), P_BYTES(solution->content),
                       P_FLAG(solution->quick), P_TEXT(method));
    g_autoptr(json_object) record = blocker_record(solution->blocker);
    return execute(store, error, add_sql, P_INTEGER(campaign), P_TEXT(hash), P_BYTES(solution->content), P_JSON(record),
                   P_TEXT(method), P_INTEGER(lease), P_TEXT(example), P_FLAG(solution->quick));
}

bool store_solution_add(Store *store, int64_t campaign, const Blocker *blocker, const char *method, const char *example,
                        GBytes *content, int64_t lease, GError **error)
{
    Solution solution = {.content = content, .method = (char *)method, .blocker = (Blocker *)blocker};
    return add(store, campaign, &solution, example, lease, error);
}

bool store_quick_solution_add(Store *store, int64_t campaign, const Blocker *blocker, const char *method,
                              const char *example, GBytes *content, GError **error)
{
    Solution solution = {.content = content, .method = (char *)method, .blocker = (Blocker *)blocker, .quick = true};
    return add(store, campaign, &solution, example, 0, error);
}

bool store_repair_add(Store *store, int64_t campaign, const char *guard, GBytes *content, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
    return execute(store, error, add_repair_sql, P_INTEGER(campaign), P_TEXT(hash), P_BYTES(content), P_TEXT(guard),
                   P_TEXT("behind a guard"));
}

bool store_solutions_number(Store *store, int64_t campaign, GError **error)
{
    return execute(store, error, number_sql, P_INTEGER(campaign));
}

static void solution_free(void *data)
{
    Solution *solution = data;
    g_bytes_unref(solution->content);
    g_free(solution->hash);
    g_free(solution->method);
    blocker_free(solution->blocker);
    g_free(solution);
}

static enum solution_state state_from_name(const char *name)
{
    enum solution_state state = SOLUTION_PENDING;
    while (state < SOLUTION_REJECTED && !g_str_equal(name, state_names[state]))
        state++;
    return state;
}

/* Frees the rows. */
static GPtrArray *solutions_from_rows(PGresult *rows)
{
    if (!rows)
        return NULL;
    GPtrArray *solutions = g_ptr_array_new_with_free_func(solution_free);
    for (int row = 0; row < PQntuples(rows); row++) {
        g_autoptr(json_object) record = cell_json(rows, row, 5);
        Solution *solution = g_new(Solution, 1);
        *solution = (Solution){.number = cell_integer(rows, row, 0),
                               .state = state_from_name(PQgetvalue(rows, row, 1)),
                               .content = cell_bytes(rows, row, 2),
                               .hash = cell_text(rows, row, 3),
                               .method = cell_text(rows, row, 4),
                               .blocker = blocker_from_json(record),
                               .replay = cell_flag(rows, row, 6),
                               .behind_guards = cell_flag(rows, row, 7),
                               .quick = cell_flag(rows, row, 8)};
        solution->of_question = g_str_has_prefix(solution->method, METHOD_OF_QUESTION);
        solution->behind_guards &= !solution->of_question;
        g_ptr_array_add(solutions, solution);
    }
    PQclear(rows);
    return solutions;
}

GPtrArray *store_solutions_in_state(Store *store, int64_t campaign, enum solution_state state, int64_t first,
                                    GError **error)
{
    return solutions_from_rows(
        query(store, error, SELECT_SOLUTIONS " AND s.state = $2 AND s.number >= $3 ORDER BY s.number LIMIT $4",
              P_INTEGER(campaign), P_TEXT(state_names[state]), P_INTEGER(first), P_INTEGER(STORE_SOLUTIONS_BATCH)));
}

GPtrArray *store_solutions_from(Store *store, int64_t campaign, int64_t first, GError **error)
{
    return solutions_from_rows(query(store, error, SELECT_SOLUTIONS " AND s.number >= $2 ORDER BY s.number LIMIT $3",
                                     P_INTEGER(campaign), P_INTEGER(first), P_INTEGER(STORE_SOLUTIONS_BATCH)));
}

GPtrArray *store_solutions_recent(Store *store, int64_t campaign, unsigned count, GError **error)
{
    return solutions_from_rows(
        query(store, error, SELECT_SOLUTIONS " AND s.state <> 'rejected' ORDER BY s.number DESC, s.id DESC LIMIT $2",
              P_INTEGER(campaign), P_INTEGER(count)));
}

bool store_solution_mark_delivered(Store *store, int64_t campaign, int64_t number, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.solutions SET state = 'delivered', delivered_at = now()"
                   " WHERE campaign_id = $1 AND number = $2 AND state = 'pending'",
                   P_INTEGER(campaign), P_INTEGER(number));
}

bool store_solution_mark_imported(Store *store, int64_t campaign, int64_t number, int edges_gained, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.solutions SET state = 'imported', delivered_at = coalesce(delivered_at, now()),"
                   "     settled_at = CASE WHEN state = 'imported' THEN settled_at ELSE now() END,"
                   "     edges_gained = CASE WHEN $3::integer >= 0 THEN $3 ELSE edges_gained END"
                   " WHERE campaign_id = $1 AND number = $2",
                   P_INTEGER(campaign), P_INTEGER(number), P_INTEGER(edges_gained));
}

bool store_solution_mark_rejected(Store *store, int64_t campaign, int64_t number, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.solutions SET state = 'rejected', delivered_at = coalesce(delivered_at, now()),"
                   "     settled_at = now(), edges_gained = 0"
                   " WHERE campaign_id = $1 AND number = $2 AND state IN ('pending', 'delivered')",
                   P_INTEGER(campaign), P_INTEGER(number));
}
