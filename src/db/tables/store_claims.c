/*
 * Solvers take blockers in this order:
 * 1. those forced with `--address`, even if they had failed or were solved;
 * 2. waiting ones, by severity and then score;
 * 3. failed ones whose retry is due, likewise. But that of a critical blocker goes before medium and low ones that
 *    wait.
 *
 * The first attempts get 4, 10 and 25 s, and later ones 60 s. The wait after a failure starts at 2 s and grows
 * fourfold, up to an hour.
 *
 * A new input that reaches a failed blocker cuts the wait to a quarter; further inputs replace it and cut no more. When
 * a blocker is waiting and no worker is free, a retry that has found nothing for 4 s is interrupted, and does not
 * count. The first attempt at a medium or low blocker uses only the cheapest methods.
 *
 * A claim is a lease of 10 s, renewed every 2 s. SIGTERM gives it back. After `kill -9` it runs out and another solver
 * takes the blocker; the lease's fencing token keeps a late solver from recording a failure.
 */
#include "db/tables/store_claims.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/files.h"
#include "db/sql_query.h"
#include "db/tables/blocker_row.h"

#define LIVE_CAMPAIGNS "live AS (SELECT id FROM aafl.live_campaigns WHERE id = ANY ($1::bigint[]))"
#define NEW_LEASE_END "now() + " G_STRINGIFY(STORE_LEASE_SECONDS) " * interval '1 second'"
#define CLAIMS_PER_VACUUM 8192
#define NOTIFY_SOLVERS "pg_notify('" CHANNEL_WORK "', campaign_id::text)"

/* The head of each campaign's queue comes straight from an index, and the best head is taken. SKIP LOCKED lets solvers
 * claim side by side. */
// clang-format off
#define BEST_WHERE(condition)                                                                                          \
    "SELECT head.* FROM live, LATERAL ("                                                                               \
    "    SELECT id, forced, severity, score FROM aafl.blockers WHERE campaign_id = live.id AND " condition             \
    ORDER_OF_WORK " LIMIT 1 FOR UPDATE SKIP LOCKED) head" ORDER_OF_WORK " LIMIT 1"

static const char claim_sql[] =
    "WITH " LIVE_CAMPAIGNS ","
    " waiting AS (" BEST_WHERE("state = 'waiting'") "),"
    " due AS (" BEST_WHERE("state = 'failed' AND retry_at <= now()") "),"
    " retry AS (SELECT id FROM due WHERE " RETRY_GOES_FIRST("forced OR severity <= 'high'") ")"
    " UPDATE aafl.blockers SET state = 'active', attempts = attempts + 1,"
    "     reason = format('attempt %s, by %s', attempts + 1, $2::text),"
    "     lease_owner = $2, lease_token = nextval('aafl.lease_tokens'), lease_until = " NEW_LEASE_END
    " WHERE id = coalesce((SELECT id FROM retry), (SELECT id FROM waiting))"
    " RETURNING id, campaign_id, lease_token, attempts, EXISTS (SELECT FROM retry), record,"
    "     (SELECT content FROM aafl.inputs WHERE hash = input_hash), forced";

/* The index blockers_to_consult has the conditions that hold in a stall. */
static const char consult_sql[] =
    "WITH " LIVE_CAMPAIGNS ", chosen AS ("
    "     SELECT head.id AS blocker, a.id AS account FROM live JOIN aafl.model_accounts a ON a.campaign_id = live.id"
    "     JOIN aafl.campaigns c ON c.id = live.id,"
    "     LATERAL (SELECT id, consultations, severity, score FROM aafl.blockers"
    "              WHERE campaign_id = live.id AND state = 'failed' AND attempts > consultations"
    "                  AND (c.stall_reason IS NOT NULL OR attempts >= 2 * (consultations + 1))"
    "                  AND severity < 'low' AND consultations < $3"
    "              ORDER BY unanswered, consultations, severity, score DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED) head"
    "     WHERE NOT forbidden AND recipient = $4 ORDER BY consultations, severity, score DESC, head.id LIMIT 1)"
    " UPDATE aafl.blockers SET state = 'active', consultations = consultations + 1,"
    "     reason = format('with a model, by %s', $2::text),"
    "     lease_owner = $2, lease_token = nextval('aafl.lease_tokens'), lease_until = " NEW_LEASE_END
    " FROM chosen WHERE id = blocker"
    " RETURNING id, campaign_id, lease_token, attempts, true, record,"
    "     (SELECT content FROM aafl.inputs WHERE hash = input_hash), forced, account,"
    "     coalesce(last_failure, 'it failed')";
// clang-format on

static const char renew_sql[] =
    "UPDATE aafl.blockers b SET lease_until = " NEW_LEASE_END " WHERE id = $1 AND lease_token = $2"
    " AND (SELECT ended_at IS NULL FROM aafl.campaigns WHERE id = b.campaign_id) RETURNING id";

/* $4 is the input that was tried: a new input that arrived during the attempt shortens the back-off, as a later one
 * would. */
static const char fail_sql[] =
    "UPDATE aafl.blockers SET state = 'failed', reason = $3, last_failure = $3, forced = false, lease_token = NULL,"
    "     finished_at = now(), retry_at = now() + CASE WHEN input_hash = $4 THEN backoff ELSE backoff / 4 END"
    " WHERE id = $1 AND lease_token = $2 AND state = 'active'";

/* $4 is 1 for a consultation. */
static const char release_sql[] =
    "UPDATE aafl.blockers SET attempts = attempts - 1 + $4, consultations = consultations - $4,"
    "     unanswered = unanswered + $4, lease_token = NULL,"
    "     state = CASE WHEN $3 THEN 'failed' ELSE 'waiting' END::aafl.blocker_state,"
    "     reason = CASE WHEN $3 THEN last_failure ELSE 'its attempt was interrupted' END"
    " WHERE id = $1 AND lease_token = $2 AND state = 'active' RETURNING " NOTIFY_SOLVERS;

/* The first expired lease is blamed on the solver. After that the blocker may be the cause, so it backs off. */
static const char expire_sql[] =
    "UPDATE aafl.blockers SET lease_token = NULL, retry_at = now() + backoff,"
    "     state = CASE WHEN attempts > 1 THEN 'failed' ELSE 'waiting' END::aafl.blocker_state,"
    "     finished_at = CASE WHEN attempts > 1 THEN now() END, forced = forced AND attempts <= 1,"
    "     reason = format('solver %s stopped responding', lease_owner),"
    "     last_failure = format('solver %s stopped responding', lease_owner)"
    " WHERE id IN (SELECT id FROM aafl.blockers WHERE state = 'active' AND lease_until < now() FOR UPDATE SKIP LOCKED)"
    " RETURNING " NOTIFY_SOLVERS;

static const char outlook_sql[] =
    "WITH " LIVE_CAMPAIGNS " SELECT"
    " EXISTS (SELECT FROM live, LATERAL (SELECT FROM aafl.blockers"
    "                                    WHERE campaign_id = live.id AND state = 'waiting'" ORDER_OF_WORK
    " LIMIT 1) b),"
    " extract(epoch FROM least("
    "     (SELECT min((SELECT min(retry_at) FROM aafl.blockers WHERE campaign_id = live.id AND state = 'failed'))"
    "      FROM live),"
    "     (SELECT min(lease_until) FROM aafl.blockers WHERE state = 'active')) - now()),"
    " EXISTS (SELECT FROM live, LATERAL (SELECT forced, severity FROM aafl.blockers"
    "                                    WHERE campaign_id = live.id AND state = 'waiting'" ORDER_OF_WORK
    " LIMIT 1) b WHERE forced OR severity <= 'high')";

static char *array_literal(const GArray *ids)
{
    GString *text = g_string_new("{");
    for (unsigned i = 0; i < ids->len; i++)
        g_string_append_printf(text, "%s%" PRId64, i ? "," : "", g_array_index(ids, int64_t, i));
    return g_string_free(g_string_append_c(text, '}'), false);
}

void claim_free(Claim *claim)
{
    if (!claim)
        return;
    blocker_free(claim->blocker);
    g_bytes_unref(claim->input);
    g_free(claim->tried);
    g_free(claim);
}

/* Frees the row. */
static bool take_claim(Store *store, PGresult *result, Claim **claim, GError **error)
{
    g_autoptr(PGresult) row = result;
    *claim = NULL;
    if (!row || !PQntuples(row))
        return row != NULL;
    g_autoptr(json_object) record = cell_json(row, 0, 5);
    *claim = g_new(Claim, 1);
    **claim = (Claim){.id = cell_integer(row, 0, 0),
                      .campaign = cell_integer(row, 0, 1),
                      .lease = cell_integer(row, 0, 2),
                      .attempt = (unsigned)cell_integer(row, 0, 3),
                      .retry = cell_flag(row, 0, 4),
                      .forced = cell_flag(row, 0, 7),
                      .blocker = blocker_from_json(record),
                      .input = cell_bytes(row, 0, 6)};
    if (!(*claim)->blocker) {
        g_autoptr(Claim) unusable = g_steal_pointer(claim);
        return store_claim_fail(store, unusable, "its record in the database is not that of a blocker", error);
    }
    if (PQnfields(row) > 8) {
        (*claim)->account = cell_integer(row, 0, 8);
        (*claim)->tried = cell_text(row, 0, 9);
    }
    return true;
}

bool store_claim_next(Store *store, const GArray *campaigns, const char *owner, Claim **claim, GError **error)
{
    g_autofree char *ids = array_literal(campaigns);
    if (!take_claim(store, query(store, error, claim_sql, P_TEXT(ids), P_TEXT(owner)), claim, error))
        return false;
    /* Each claim leaves a dead entry at the head of the index, which later ones step over until autovacuum comes by. */
    if (*claim && (*claim)->lease % CLAIMS_PER_VACUUM == 0)
        execute(store, NULL, "VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) aafl.blockers", P_NONE);
    return true;
}

bool store_claim_for_llm(Store *store, const GArray *campaigns, const char *owner, const char *recipient, unsigned most,
                         Claim **claim, GError **error)
{
    g_autofree char *ids = array_literal(campaigns);
    return take_claim(store,
                      query(store, error, consult_sql, P_TEXT(ids), P_TEXT(owner), P_INTEGER(most), P_TEXT(recipient)),
                      claim, error);
}

bool store_claim_renew(Store *store, const Claim *claim, bool *held, GError **error)
{
    g_autoptr(PGresult) rows = query(store, error, renew_sql, P_INTEGER(claim->id), P_INTEGER(claim->lease));
    if (!rows)
        return false;
    *held = PQntuples(rows) > 0;
    return true;
}

bool store_claim_fail(Store *store, const Claim *claim, const char *reason, GError **error)
{
    g_autofree char *tried = sha256_of_bytes(g_bytes_get_data(claim->input, NULL), g_bytes_get_size(claim->input));
    return execute(store, error, fail_sql, P_INTEGER(claim->id), P_INTEGER(claim->lease), P_TEXT(reason),
                   P_TEXT(tried));
}

bool store_claim_release(Store *store, const Claim *claim, GError **error)
{
    return execute(store, error, release_sql, P_INTEGER(claim->id), P_INTEGER(claim->lease), P_FLAG(claim->retry),
                   P_INTEGER(claim->account != 0));
}

bool store_claims_expire(Store *store, GError **error)
{
    return execute(store, error, expire_sql, P_NONE);
}

bool store_claims_outlook(Store *store, const GArray *campaigns, ClaimOutlook *outlook, GError **error)
{
    g_autofree char *ids = array_literal(campaigns);
    g_autoptr(PGresult) row = query(store, error, outlook_sql, P_TEXT(ids));
    if (!row)
        return false;
    outlook->waiting = cell_flag(row, 0, 0);
    outlook->major_waiting = cell_flag(row, 0, 2);
    outlook->seconds_to_due = cell_number(row, 0, 1, INFINITY);
    return true;
}

double claim_time_limit(unsigned attempt)
{
    /* The limit is short at first, so that a hard blocker does not hold up the easy ones behind it. */
    static const double seconds[] = {4, 10, 25, 60};
    return seconds[CLAMP(attempt, 1, G_N_ELEMENTS(seconds)) - 1];
}
