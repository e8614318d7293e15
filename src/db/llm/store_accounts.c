#include "db/llm/store_accounts.h"

#include "db/sql_query.h"
#include "db/store_connection.h"

#define OPEN_SQL(owner)                                                                                                \
    "INSERT INTO aafl.model_accounts (" owner ", forbidden, ceiling_usd, recipient)"                                   \
    " VALUES ($1, $2, nullif($3::float8, -1), $4) ON CONFLICT (" owner ")"                                             \
    " DO UPDATE SET forbidden = $2, ceiling_usd = excluded.ceiling_usd, recipient = $4 RETURNING id"

/* $2 is the reserve and $3 the caller's own ceiling, or -1. The row's lock serialises the calls of all hosts. A call at
 * an unknown price ($4) cannot be held to any ceiling. */
static const char reserve_sql[] =
    "WITH account AS ("
    "     SELECT id, CASE WHEN forbidden OR recipient IS DISTINCT FROM $10"
    "                         OR (ceiling_usd IS NOT NULL AND NOT $4) THEN -1"
    "                     ELSE least(ceiling_usd, nullif($3::float8, -1), 1e12) - committed_usd END AS left_usd"
    "     FROM aafl.model_accounts WHERE id = $1 FOR UPDATE),"
    " reserved AS ("
    "     UPDATE aafl.model_accounts a SET committed_usd = committed_usd + $2 FROM account"
    "     WHERE a.id = account.id AND $2 <= left_usd RETURNING a.id),"
    " call AS ("
    "     INSERT INTO aafl.model_calls (account_id, cost_usd, purpose, subject, provider, model, host)"
    "     SELECT id, $2, $5, $6, $7, $8, $9 FROM reserved RETURNING id)"
    " SELECT coalesce((SELECT id FROM call), 0), coalesce((SELECT left_usd FROM account), 0)";

static const char settle_sql[] =
    "WITH call AS ("
    "     UPDATE aafl.model_calls c SET outcome = $2, detail = $3, input_tokens = $4, output_tokens = $5,"
    "         cost_usd = $6, ended_at = now()"
    "     FROM aafl.model_calls before WHERE c.id = $1 AND before.id = $1 AND c.ended_at IS NULL"
    "     RETURNING c.account_id, c.cost_usd - before.cost_usd AS change)"
    " UPDATE aafl.model_accounts SET committed_usd = greatest(committed_usd + change, 0) FROM call"
    " WHERE id = account_id";

static double bounded(double ceiling_usd)
{
    return ceiling_usd < G_MAXDOUBLE ? ceiling_usd : -1;
}

int64_t store_account_open(Store *store, enum account_owner kind, int64_t owner, const Settings *settings,
                           const char *recipient, GError **error)
{
    g_autoptr(PGresult) row = query(
        store, error, kind == ACCOUNT_OF_CAMPAIGN ? OPEN_SQL("campaign_id") : OPEN_SQL("arena_id"), P_INTEGER(owner),
        P_FLAG(settings_forbid_llm(settings)), P_NUMBER(bounded(settings_llm_ceiling(settings))), P_TEXT(recipient));
    return row ? cell_integer(row, 0, 0) : 0;
}

json_object *store_account_spend(Store *store, int64_t account, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error,
              "SELECT coalesce((SELECT to_jsonb(s) - '{account_id, campaign_id, arena_id}'::text[]"
              "                 FROM aafl.model_spend s WHERE account_id = $1), '{}')",
              P_INTEGER(account));
    return row ? cell_json(row, 0, 0) : NULL;
}

bool store_account_count_turn(Store *store, int64_t account, GError **error)
{
    return execute(store, error, "UPDATE aafl.model_accounts SET react_turns = react_turns + 1 WHERE id = $1",
                   P_INTEGER(account));
}

void store_account_add_to_request(const Store *store, int64_t account, json_object *request)
{
    json_set_integer(request, "account", account);
    json_set_text(request, "state_directory", store->state_directory);
}

bool store_call_reserve(Store *store, int64_t account, const CallReserve *reserve, int64_t *call, double *left_usd,
                        GError **error)
{
    g_autoptr(PGresult) row = query(store, error, reserve_sql, P_INTEGER(account), P_NUMBER(reserve->most_usd),
                                    P_NUMBER(bounded(reserve->ceiling_usd)), P_FLAG(reserve->priced),
                                    P_TEXT(reserve->purpose), P_TEXT(reserve->subject), P_TEXT(reserve->provider),
                                    P_TEXT(reserve->model), P_TEXT(g_get_host_name()), P_TEXT(reserve->recipient));
    if (!row)
        return false;
    *call = cell_integer(row, 0, 0);
    *left_usd = cell_number(row, 0, 1, 0);
    return true;
}

bool store_call_settle(Store *store, int64_t call, const CallResult *result, GError **error)
{
    return execute(store, error, settle_sql, P_INTEGER(call), P_TEXT(result->outcome), P_TEXT(result->detail),
                   P_INTEGER(result->input_tokens), P_INTEGER(result->output_tokens), P_NUMBER(result->cost_usd));
}
