#include "db/store_load.h"

#include "common/base/text.h"
#include "db/sql_query.h"

char *store_describe_load(Store *store, GError **error)
{
    g_autoptr(PGresult) row = query(store, error,
                                    "SELECT (SELECT count(*) FROM aafl.live_campaigns), numbackends"
                                    " FROM pg_stat_database WHERE datname = current_database()",
                                    P_NONE);
    if (!row)
        return NULL;
    int campaigns = (int)cell_integer(row, 0, 0), connections = (int)cell_integer(row, 0, 1);
    return g_strdup_printf("%d campaign%s running, %d connection%s", campaigns, plural(campaigns), connections,
                           plural(connections));
}
