#include "db/store.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "db/erasure.h"
#include "db/schema.h"
#include "db/server/cluster_layout.h"
#include "db/sql_result.h"
#include "db/store_connection.h"
#include "db/store_secrets.h"
#include "db/store_wait.h"

#define SLOW_FAILURE_SECONDS 2.0
#define CONNECT_SECONDS "5"

/* The statements rely on these, whatever a shared server's defaults are. The timeouts free a stopped peer's locks. */
static const char session_settings[] =
    "SET client_encoding = 'UTF8';"
    "SET TimeZone = 'UTC';"
    "SET default_transaction_isolation = 'read committed';"
    "SET statement_timeout = '60s';"
    "SET idle_in_transaction_session_timeout = '30s';"
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_user_timeout = 15000;"
    "SET jit = off;"
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

static void log_notice(G_GNUC_UNUSED void *data, const char *message)
{
    g_autofree char *line = g_strchomp(g_strdup(message));
    log_debug("PostgreSQL: %s", line);
}

/* The DSN comes last so that it overrides the defaults, which make a cut link an error within seconds. */
static PGconn *connect_to_dsn(const char *dsn, bool has_worked, GError **error)
{
    const char *const keys[] = {"fallback_application_name",
                                "connect_timeout",
                                "keepalives_idle",
                                "keepalives_interval",
                                "tcp_user_timeout",
                                "dbname",
                                NULL};
    const char *const values[] = {g_get_prgname(), CONNECT_SECONDS, "5", "2", "10000", dsn, NULL};
    g_autoptr(PGconn) connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(connection) == CONNECTION_OK)
        return g_steal_pointer(&connection);
    g_autoptr(GError) cause = NULL;
    fail_database(&cause, connection, "cannot use the database of POSTGRES_DSN");
    fail_usage(error, "%s%s", cause->message, has_worked ? "" : "; correct it, or unset it for a private database");
    return NULL;
}

/* Behind a cut link each try blocks for seconds, and a daemon needs time for its other work between two. */
static PGconn *connect_to_shared(Store *store, GError **error)
{
    double started = seconds_now();
    if (started >= store->unreachable_until) {
        g_clear_error(&store->unreachable);
        bool has_worked = store->connection || store_wait_is_enabled();
        PGconn *connection = connect_to_dsn(store->dsn, has_worked, &store->unreachable);
        if (connection)
            return connection;
        if (seconds_now() > started + SLOW_FAILURE_SECONDS)
            store->unreachable_until = seconds_now() + SLOW_FAILURE_SECONDS;
    }
    g_propagate_error(error, g_error_copy(store->unreachable));
    return NULL;
}

PGconn *store_connect(Store *store, GError **error)
{
    g_autoptr(PGconn) connection =
        store->cluster ? cluster_connect(store->cluster, error) : connect_to_shared(store, error);
    if (!connection)
        return NULL;
    PQsetNoticeProcessor(connection, log_notice, NULL);
    g_autoptr(PGresult) result = PQexec(connection, session_settings);
    if (PQresultStatus(result) == PGRES_TUPLES_OK)
        return g_steal_pointer(&connection);
    fail_database(error, connection, "cannot set up the database session");
    return NULL;
}

bool store_ensure_connected(Store *store, GError **error)
{
    if (!store->broken && PQstatus(store->connection) == CONNECTION_OK)
        return true;
    g_autoptr(PGconn) connection = store_connect(store, error);
    if (!connection || !schema_migrate(connection, schema_steps, error))
        return false;
    erasure_finish(connection, store->cluster != NULL);
    PQfinish(store->connection);
    g_hash_table_remove_all(store->prepared);
    store->broken = false;
    store->connection = g_steal_pointer(&connection);
    return true;
}

/* libpq's own complaint would quote the DSN, password and all. */
static bool check_dsn(const char *dsn, GError **error)
{
    PQconninfoOption *options = PQconninfoParse(dsn, NULL);
    if (!options)
        return fail_usage(error, "POSTGRES_DSN is not a connection string; write postgresql://USER@HOST/DATABASE or "
                                 "'host=HOST user=USER dbname=DATABASE'");
    PQconninfoFree(options);
    return true;
}

char *store_server_address(const char *dsn)
{
    PQconninfoOption *options = dsn ? PQconninfoParse(dsn, NULL) : NULL;
    if (!options)
        return NULL;
    GString *address = g_string_new(NULL);
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val && text_matches(option->keyword, "\\A(service|host|hostaddr|port)\\z"))
            g_string_append_printf(address, "%s=%s ", option->keyword, option->val);
    PQconninfoFree(options);
    return g_string_free(address, false);
}

bool store_server_answers(const char *dsn)
{
    const char *const keys[] = {"connect_timeout", "dbname", NULL}, *const values[] = {CONNECT_SECONDS, dsn, NULL};
    return PQpingParams(keys, values, true) == PQPING_OK;
}

Store *store_open(const char *dsn, const char *state_directory, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->prepared = g_hash_table_new(NULL, NULL);
    if (dsn && *dsn) {
        if (!check_dsn(dsn, error))
            return NULL;
        store->dsn = g_strdup(dsn);
    } else if (!(store->cluster = cluster_join(state_directory, error))) {
        return NULL;
    }
    if (store->cluster)
        secrets_hide_cluster(state_directory);
    store->state_directory = store->cluster ? g_canonicalize_filename(state_directory, NULL) : NULL;
    return store_ensure_connected(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store)
{
    if (!store)
        return;
    PQfinish(store->connection);
    cluster_leave(store->cluster);
    g_hash_table_unref(store->prepared);
    g_clear_error(&store->unreachable);
    g_free(store->dsn);
    g_free(store->state_directory);
    g_free(store);
}

char *store_state_directory_of(const char *output)
{
    return g_build_filename(output, ".aafl", NULL);
}

bool store_has_private_cluster(const char *state_directory)
{
    g_autofree char *home = g_build_filename(state_directory, CLUSTER_HOME, NULL);
    /* A cluster that we may not look for counts, so that opening it names the real obstacle. */
    return access(home, F_OK) == 0 || errno == EACCES;
}
