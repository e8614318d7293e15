/* What a Store is made of. For src/db only. */
#pragma once

#include <libpq-fe.h>

#include "db/private_cluster.h"

typedef struct Store {
    char *dsn;             /* NULL with a private cluster */
    Cluster *cluster;      /* NULL with a DSN */
    char *state_directory; /* of that cluster */
    PGconn *connection;
    GHashTable *prepared; /* the statements that this connection knows, by address */
    bool in_transaction, broken;
    GError *unreachable; /* what the last connection met, if it was slow to fail */
    double unreachable_until;
} Store;

/* A further connection to the same database. */
PGconn *store_connect(Store *store, GError **error);
/* Replaces a broken connection. */
bool store_ensure_connected(Store *store, GError **error);
