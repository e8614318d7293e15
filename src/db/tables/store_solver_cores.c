#include "db/tables/store_solver_cores.h"

#include <math.h>

#include "db/sql_query.h"
#include "db/tables/blocker_row.h"

// clang-format off
static const char load_sql[] =
    "WITH waiting AS (SELECT forced OR severity <= 'high' AS urgent FROM aafl.blockers"
    "                 WHERE campaign_id = $1 AND state = 'waiting'" ORDER_OF_WORK " LIMIT $2),"
    " failed AS (SELECT retry_at FROM aafl.blockers WHERE campaign_id = $1 AND state = 'failed'"
    "            ORDER BY retry_at LIMIT $2),"
    " retry AS (SELECT * FROM (SELECT attempts, severity FROM aafl.blockers"
    "           WHERE campaign_id = $1 AND state = 'failed' AND retry_at <= now()" ORDER_OF_WORK " LIMIT 1) due"
    "           WHERE " RETRY_GOES_FIRST("urgent") ")"
    " SELECT (SELECT count(*) FROM aafl.blockers WHERE campaign_id = $1 AND state = 'active' AND lease_until > now()"
    "                                                  AND lease_owner LIKE '%" STORE_SUPERVISED_MARK "'),"
    "     (SELECT count(*) FROM waiting) + (SELECT count(*) FROM failed WHERE retry_at <= now()),"
    "     EXISTS (SELECT FROM waiting WHERE urgent)"
    "         OR EXISTS (SELECT FROM retry WHERE severity = 'critical' AND attempts = 1),"
    "     coalesce((SELECT attempts + 1 FROM retry), 0),"
    "     (SELECT extract(epoch FROM min(retry_at) - now()) FROM failed)";
// clang-format on

bool store_solver_load(Store *store, int64_t campaign, int most, SolverLoad *load, GError **error)
{
    g_autoptr(PGresult) row = query(store, error, load_sql, P_INTEGER(campaign), P_INTEGER(most));
    if (!row)
        return false;
    *load = (SolverLoad){(int)cell_integer(row, 0, 0), (int)MIN(cell_integer(row, 0, 1), most), cell_flag(row, 0, 2),
                         (unsigned)cell_integer(row, 0, 3), cell_number(row, 0, 4, INFINITY)};
    return true;
}

int64_t store_retries_due(Store *store, int64_t campaign, GError **error)
{
    g_autoptr(PGresult) row =
        query(store, error,
              "SELECT count(*) FROM aafl.blockers WHERE campaign_id = $1 AND state = 'failed' AND retry_at <= now()",
              P_INTEGER(campaign));
    return row ? cell_integer(row, 0, 0) : -1;
}

bool store_solver_set_cores(Store *store, int64_t campaign, int cores, GError **error)
{
    return execute(store, error,
                   "UPDATE aafl.campaigns SET solver_seats = $2 WHERE id = $1 RETURNING pg_notify('" CHANNEL_WORK
                   "', id::text)",
                   P_INTEGER(campaign), P_INTEGER(cores));
}
