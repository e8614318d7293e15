#include "db/erasure.h"

#include "common/base/log.h"
#include "db/sql_result.h"

static const char pending_sql[] = "SELECT FROM pg_tables WHERE schemaname = 'aafl' AND tablename = 'pending_erasure'"
                                  " AND pg_has_role(tableowner, 'USAGE')";

/* A switch fills the rest of a segment with zeros, provided that something was written to it. */
static const char switch_sql[] = "SELECT pg_logical_emit_message(false, 'aafl', ''), pg_switch_wal()";

static PGresult *ask(PGconn *connection, const char *sql)
{
    g_autoptr(PGresult) result = PQexec(connection, sql);
    if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK)
        return g_steal_pointer(&result);
    log_warning("the environments that an earlier version stored may still be in the database's files: %s",
                PQerrorMessage(connection));
    return NULL;
}

static bool run(PGconn *connection, const char *sql)
{
    return query_succeeded(ask(connection, sql));
}

/* A checkpoint renames old segments for later use, and they keep their content until they are written again. */
static bool overwrite_log(PGconn *connection)
{
    if (!run(connection, switch_sql) || !run(connection, "CHECKPOINT"))
        return false;
    g_autoptr(PGresult) segments = ask(connection, "SELECT FROM pg_ls_waldir()");
    bool ok = segments != NULL;
    for (int i = 0; ok && i < PQntuples(segments); i++)
        ok = run(connection, switch_sql);
    return ok;
}

void erasure_finish(PGconn *connection, bool is_private)
{
    g_autoptr(PGresult) pending = PQexec(connection, pending_sql);
    /* The planner's statistics hold samples of each column. */
    if (PQntuples(pending) > 0 && run(connection, "VACUUM (FULL, ANALYZE) aafl.campaigns") &&
        (!is_private || (run(connection, "VACUUM FULL pg_statistic") && overwrite_log(connection))))
        run(connection, "DROP TABLE IF EXISTS aafl.pending_erasure");
}
