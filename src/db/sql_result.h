/* Reads what libpq returns. For src/db only. */
#pragma once

#include <libpq-fe.h>

#include "common/base/json_helpers.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Frees the result. */
bool query_succeeded(PGresult *result);

/* The caller frees what these return. */
char *cell_text(const PGresult *result, int row, int column);
json_object *cell_json(const PGresult *result, int row, int column);
GBytes *cell_bytes(const PGresult *result, int row, int column);

int64_t cell_integer(const PGresult *result, int row, int column);
/* `if_null` stands for SQL's null. */
double cell_number(const PGresult *result, int row, int column, double if_null);
bool cell_flag(const PGresult *result, int row, int column);

/* Sets *error to "WHAT: " and the first line of libpq's last message; returns false. */
bool fail_database(GError **error, const PGconn *connection, const char *what);
