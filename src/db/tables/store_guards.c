#include "db/tables/store_guards.h"

#include "db/sql_query.h"

static const char offer_sql[] = "INSERT INTO aafl.guards AS g (campaign_id, key, record, reason)"
                                " VALUES ($1, $2, $3::jsonb - 'input', 'it was broken and satisfied again on trial')"
                                " ON CONFLICT (campaign_id, key) DO UPDATE SET record = excluded.record,"
                                "     state = CASE WHEN g.closed_for_good THEN g.state ELSE 'open' END,"
                                "     reason = CASE WHEN g.closed_for_good THEN g.reason ELSE excluded.reason END"
                                " RETURNING state = 'open'";

static const char count_sql[] =
    "UPDATE aafl.guards SET repaired = repaired + $3, refused = refused + $4, false_crashes = false_crashes + $5"
    " WHERE campaign_id = $1 AND key = $2 RETURNING repaired, refused, false_crashes";

static const char repairs_sql[] =
    "UPDATE aafl.campaigns SET inputs_repaired = inputs_repaired + $2, finds_dropped = finds_dropped + $3,"
    "     crashes_confirmed = crashes_confirmed + $4, crashes_unconfirmed = crashes_unconfirmed + $5 WHERE id = $1";

bool store_guard_offer(Store *store, int64_t campaign, const Guard *guard, bool *may_bypass, GError **error)
{
    g_autoptr(json_object) record = guard_to_json(guard);
    g_autoptr(PGresult) row =
        query(store, error, offer_sql, P_INTEGER(campaign), P_TEXT(guard->branch->key), P_JSON(record));
    *may_bypass = row && cell_flag(row, 0, 0);
    return row != NULL;
}

bool store_guard_end_bypass(Store *store, int64_t campaign, const char *key, const char *reason, bool for_good,
                            GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.guards SET state = 'closed', reason = $3, closed_for_good = $4"
                   " WHERE campaign_id = $1 AND key = $2",
                   P_INTEGER(campaign), P_TEXT(key), P_TEXT(reason), P_FLAG(for_good));
}

bool store_guard_count(Store *store, int64_t campaign, const char *key, GuardCounts *counts, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error, count_sql, P_INTEGER(campaign), P_TEXT(key), P_INTEGER(counts->repaired),
              P_INTEGER(counts->refused), P_INTEGER(counts->false_crashes));
    if (row && PQntuples(row) > 0)
        *counts = (GuardCounts){cell_integer(row, 0, 0), cell_integer(row, 0, 1), cell_integer(row, 0, 2)};
    return row != NULL;
}

bool store_repairs_count(Store *store, int64_t campaign, const RepairCounts *counts, GError **error)
{
    return execute(store, error, repairs_sql, P_INTEGER(campaign), P_INTEGER(counts->repaired),
                   P_INTEGER(counts->dropped), P_INTEGER(counts->crashes_confirmed),
                   P_INTEGER(counts->crashes_unconfirmed));
}
