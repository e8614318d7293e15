#include "db/schema.h"

#include "common/base/error.h"
#include "db/sql_result.h"

const char *const schema_steps[] = {
#include "schema-steps.inc"
    NULL,
};

/* The lock's key is "aafl" in ASCII. */
static const char begin_sql[] = "BEGIN;"
                                "SET LOCAL statement_timeout = 0;"
                                "SELECT pg_advisory_xact_lock(1633773164);"
                                "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'aafl'),"
                                "       EXISTS (SELECT FROM pg_tables"
                                "               WHERE schemaname = 'aafl' AND tablename = 'migrations')";

static const char create_sql[] = "CREATE TABLE aafl.migrations ("
                                 "    version integer PRIMARY KEY,"
                                 "    applied_at timestamptz NOT NULL DEFAULT now())";

static const char record_sql[] =
    "INSERT INTO aafl.migrations SELECT coalesce(max(version), 0) + 1 FROM aafl.migrations";

static PGresult *run(PGconn *connection, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = PQexec(connection, sql);
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || status == PGRES_EMPTY_QUERY)
        return g_steal_pointer(&result);
    g_autoptr(GError) cause = NULL;
    fail_database(&cause, connection, "cannot set up the schema aafl");
    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), "42501") == 0)
        fail_usage(error, "%s; connect as the owner of the database, or of that schema", cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static bool run_script(PGconn *connection, const char *sql, GError **error)
{
    return query_succeeded(run(connection, sql, error));
}

static bool apply_steps(PGconn *connection, const char *const *steps, GError **error)
{
    /* IF NOT EXISTS would ask for rights that a role needs only the first time. */
    g_autoptr(PGresult) exists = run(connection, begin_sql, error);
    if (!exists || (!cell_flag(exists, 0, 0) && !run_script(connection, "CREATE SCHEMA aafl", error)) ||
        (!cell_flag(exists, 0, 1) && !run_script(connection, create_sql, error)))
        return false;
    g_autoptr(PGresult) found = run(connection, "SELECT coalesce(max(version), 0) FROM aafl.migrations", error);
    if (!found)
        return false;
    unsigned version = (unsigned)cell_integer(found, 0, 0), known = g_strv_length((char **)steps);
    if (version > known)
        return fail_usage(error,
                          "the database has schema version %u, but aafl " PACKAGE_VERSION
                          " knows only %u; upgrade aafl, or use another database",
                          version, known);
    for (; version < known; version++)
        if (!run_script(connection, steps[version], error) || !run_script(connection, record_sql, error))
            return false;
    return run_script(connection, "COMMIT", error);
}

bool schema_migrate(PGconn *connection, const char *const *steps, GError **error)
{
    if (apply_steps(connection, steps, error))
        return true;
    PQclear(PQexec(connection, "ROLLBACK"));
    return false;
}
