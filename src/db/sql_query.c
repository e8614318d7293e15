#include "db/sql_query.h"

#include <inttypes.h>

#include "db/store_connection.h"
#include "db/text_escape.h"

#define MAX_PARAMS 16
#define MAX_TRIES 4

typedef struct {
    int count;
    const char *values[MAX_PARAMS];
    int lengths[MAX_PARAMS];
    int is_binary[MAX_PARAMS];
    char *owned[MAX_PARAMS];
} Encoded;

static void encoded_clear(Encoded *encoded)
{
    for (int i = 0; i < encoded->count; i++)
        g_free(encoded->owned[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Encoded, encoded_clear)

static char *param_as_text(const Param *param)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (param->kind == PARAM_INTEGER)
        return g_strdup_printf("%" PRId64, param->integer);
    if (param->kind == PARAM_NUMBER)
        return g_strdup(g_ascii_dtostr(number, sizeof number, param->number));
    return param->text ? escape_for_database(param->text) : NULL;
}

static void encode(Encoded *encoded, const Param *params)
{
    for (const Param *param = params; param->kind != PARAM_END; param++) {
        int i = encoded->count++;
        g_assert(i < MAX_PARAMS);
        if (param->kind != PARAM_BYTES) {
            encoded->values[i] = encoded->owned[i] = param_as_text(param);
            continue;
        }
        gsize size = g_bytes_get_size(param->bytes);
        encoded->values[i] = size ? g_bytes_get_data(param->bytes, NULL) : "";
        encoded->lengths[i] = (int)size;
        encoded->is_binary[i] = true;
    }
}

/* After a failed write, libpq may go on calling the connection good. An error of its own has no code. */
static bool ends_connection(const PGresult *result)
{
    return !PQresultErrorField(result, PG_DIAG_SQLSTATE) ||
           g_strcmp0(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR") != 0;
}

static bool worth_repeating(const PGresult *result)
{
    static const char deadlock[] = "40P01", unique_violation[] = "23505", pruned_meanwhile[] = "23503";
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return ends_connection(result) || !g_strcmp0(code, deadlock) || !g_strcmp0(code, unique_violation) ||
           !g_strcmp0(code, pruned_meanwhile);
}

/* Parsing and planning would be half the cost of a claim. */
static PGresult *run_prepared(Store *store, const char *sql, const Encoded *encoded)
{
    g_autofree char *name = g_strdup_printf("%p", (const void *)sql);
    if (!g_hash_table_contains(store->prepared, sql)) {
        g_autoptr(PGresult) result = PQprepare(store->connection, name, sql, encoded->count, NULL);
        if (PQresultStatus(result) != PGRES_COMMAND_OK)
            return g_steal_pointer(&result);
        g_hash_table_add(store->prepared, (void *)sql);
    }
    return PQexecPrepared(store->connection, name, encoded->count, encoded->values, encoded->lengths,
                          encoded->is_binary, 0);
}

PGresult *query_rows(Store *store, const char *sql, const Param *params, GError **error)
{
    g_auto(Encoded) encoded = {0};
    encode(&encoded, params);
    for (int tries = 1;; tries++) {
        if (!store->in_transaction && !store_ensure_connected(store, error))
            return NULL;
        g_autoptr(PGresult) result = run_prepared(store, sql, &encoded);
        if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK)
            return g_steal_pointer(&result);
        store->broken |= ends_connection(result);
        if (store->in_transaction || tries == MAX_TRIES || !worth_repeating(result)) {
            fail_database(error, store->connection, "a database request failed");
            return NULL;
        }
    }
}

bool transaction_begin(Store *store, GError **error)
{
    g_assert(!store->in_transaction);
    store->in_transaction = execute(store, error, "BEGIN", P_NONE);
    return store->in_transaction;
}

bool transaction_end(Store *store, bool ok, GError **error)
{
    bool ended = execute(store, ok ? error : NULL, ok ? "COMMIT" : "ROLLBACK", P_NONE);
    store->in_transaction = false;
    return ok && ended;
}
