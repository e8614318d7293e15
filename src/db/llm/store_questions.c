#include "db/llm/store_questions.h"

#include "db/sql_query.h"
#include "db/tables/store_claims.h"

#define MOST_CLAIMS "8"
#define IS_FREE "(lease_until IS NULL OR lease_until <= now())"
#define WAKE(channel) " RETURNING pg_notify('" channel "', campaign_id::text)"

static const char count_sql[] =
    "WITH given_up AS (UPDATE aafl.questions SET state = 'judged', material = NULL, judged_at = now()"
    "                  WHERE campaign_id = $1 AND state = 'waiting' AND claims >= " MOST_CLAIMS " AND " IS_FREE ")"
    " SELECT count(*) FILTER (WHERE state = 'waiting'), count(*) FILTER (WHERE state = 'answered'),"
    "     EXISTS (SELECT FROM (SELECT edges FROM aafl.questions WHERE campaign_id = $1 AND kind <> 'branch'"
    "                          ORDER BY id DESC LIMIT 3) latest WHERE edges > 0)"
    " FROM aafl.questions WHERE campaign_id = $1 AND state IN ('waiting', 'answered')";

static const char add_sql[] =
    "INSERT INTO aafl.questions (campaign_id, build, kind, subject, functions, material, state)"
    " SELECT c.id, c.build, q.*, 'waiting' FROM aafl.campaigns c,"
    "     jsonb_to_recordset($2) AS q (kind text, subject text, functions jsonb, material jsonb)"
    " WHERE c.id = $1" WAKE(CHANNEL_WORK);

static const char turn_sql[] =
    "SELECT coalesce("
    "    (SELECT jsonb_build_object('answered', jsonb_build_array(q)) FROM ("
    "         SELECT id, kind, subject, answer FROM aafl.questions WHERE campaign_id = $1 AND state = 'answered'"
    "         ORDER BY id LIMIT 1) q),"
    "    (SELECT jsonb_build_object('blind_spots', blind_spots, 'earlier', ("
    "         SELECT coalesce(jsonb_agg(q ORDER BY id), '[]') FROM ("
    "             SELECT id, subject, functions, edges, outcome FROM aafl.questions"
    "             WHERE campaign_id = c.id AND build = c.build AND kind <> 'branch' ORDER BY id DESC LIMIT 2000) q))"
    "     FROM aafl.campaigns c WHERE id = $1), '{}')";

static const char claim_sql[] =
    "WITH account AS (SELECT id, nextval('aafl.lease_tokens') AS lease FROM aafl.model_accounts"
    "                 WHERE campaign_id = $1 AND NOT forbidden AND recipient = $2"
    "                     AND EXISTS (SELECT FROM aafl.questions WHERE campaign_id = $1 AND state = 'waiting')),"
    " claimed AS (UPDATE aafl.questions q SET claims = claims + 1, lease_token = lease,"
    "                 lease_until = now() + $3::float8 * interval '1 second'"
    "             FROM account WHERE campaign_id = $1 AND state = 'waiting' AND material IS NOT NULL AND " IS_FREE
    "             RETURNING q.id, kind, subject, material)"
    " SELECT jsonb_build_object('account', account.id, 'lease', lease, 'questions', jsonb_agg(claimed ORDER BY "
    "claimed.id))"
    " FROM account, claimed GROUP BY account.id, lease";

bool store_questions_count(Store *store, int64_t campaign, QuestionCounts *counts, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, count_sql, P_INTEGER(campaign));
    if (row)
        *counts = (QuestionCounts){(int)cell_integer(row, 0, 0), (int)cell_integer(row, 0, 1), cell_flag(row, 0, 2)};
    return row != NULL;
}

bool store_questions_add(Store *store, int64_t campaign, json_object *questions, GError **error)
{
    return execute(store, error, add_sql, P_INTEGER(campaign), P_JSON(questions));
}

json_object *store_questions_for_turn(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, turn_sql, P_INTEGER(campaign));
    return row ? cell_json(row, 0, 0) : NULL;
}

bool store_question_judge(Store *store, json_object *verdict, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.questions SET state = 'judged', material = NULL, answer = NULL, edges = $2,"
                   "     outcome = $3, judged_at = now() WHERE id = $1",
                   P_INTEGER(json_integer(verdict, "id")), P_INTEGER(json_integer(verdict, "edges")),
                   P_TEXT(json_text(verdict, "outcome")));
}

bool store_questions_claim(Store *store, int64_t campaign, const char *recipient, json_object **claim, GError **error)
{
    g_autoptr(PGresult) rows =
        query(store, error, claim_sql, P_INTEGER(campaign), P_TEXT(recipient), P_NUMBER(STORE_LEASE_SECONDS));
    *claim = rows && PQntuples(rows) ? cell_json(rows, 0, 0) : NULL;
    return rows != NULL;
}

bool store_questions_renew(Store *store, int64_t campaign, int64_t lease, double seconds, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.questions SET lease_until = now() + $3::float8 * interval '1 second'"
                   " WHERE campaign_id = $1 AND state = 'waiting' AND lease_token = $2",
                   P_INTEGER(campaign), P_INTEGER(lease), P_NUMBER(seconds));
}

bool store_question_answer(Store *store, int64_t lease, json_object *answer, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.questions SET state = 'answered', answer = $3"
                   " WHERE id = $1 AND lease_token = $2 AND state = 'waiting'" WAKE(CHANNEL_SOLUTIONS),
                   P_INTEGER(json_integer(answer, "id")), P_INTEGER(lease), P_JSON(answer));
}

bool store_questions_add_missed(Store *store, int64_t campaign, const char *subject, json_object *inputs,
                                GError **error)
{
    return execute(store, error,
                   "INSERT INTO aafl.questions (campaign_id, build, kind, subject, state, answer)"
                   " SELECT id, build, 'branch', $2, 'answered', jsonb_build_object('inputs', $3::jsonb)"
                   " FROM aafl.campaigns WHERE id = $1" WAKE(CHANNEL_SOLUTIONS),
                   P_INTEGER(campaign), P_TEXT(subject), P_JSON(inputs));
}

json_object *store_question_yields(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) row = query(store, error,
                                    "SELECT coalesce(jsonb_object_agg(kind, y), '{}') FROM ("
                                    "    SELECT *, extract(epoch FROM now() - last_call_at) AS idle_seconds"
                                    "    FROM aafl.model_yield WHERE campaign_id = $1) y",
                                    P_INTEGER(campaign));
    return row ? cell_json(row, 0, 0) : NULL;
}
