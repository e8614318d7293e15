#include "db/sql_result.h"

#include <string.h>

#include "common/base/error.h"
#include "db/text_escape.h"

bool fail_database(GError **error, const PGconn *connection, const char *what)
{
    const char *message = PQerrorMessage(connection);
    return fail(error, "%s: %.*s", what, (int)strcspn(message, "\n"), message);
}

bool query_succeeded(PGresult *result)
{
    bool succeeded = result != NULL;
    PQclear(result);
    return succeeded;
}

char *cell_text(const PGresult *result, int row, int column)
{
    return PQgetisnull(result, row, column) ? NULL : unescape_from_database(PQgetvalue(result, row, column));
}

json_object *cell_json(const PGresult *result, int row, int column)
{
    g_autofree char *text = cell_text(result, row, column);
    return text ? json_tokener_parse(text) : NULL;
}

GBytes *cell_bytes(const PGresult *result, int row, int column)
{
    size_t size = 0;
    unsigned char *bytes = PQunescapeBytea((const unsigned char *)PQgetvalue(result, row, column), &size);
    return g_bytes_new_with_free_func(bytes, size, PQfreemem, bytes);
}

int64_t cell_integer(const PGresult *result, int row, int column)
{
    return g_ascii_strtoll(PQgetvalue(result, row, column), NULL, 10);
}

double cell_number(const PGresult *result, int row, int column, double if_null)
{
    return PQgetisnull(result, row, column) ? if_null : g_ascii_strtod(PQgetvalue(result, row, column), NULL);
}

bool cell_flag(const PGresult *result, int row, int column)
{
    return *PQgetvalue(result, row, column) == 't';
}
