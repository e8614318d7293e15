/* Runs statements. For src/db only. */
#pragma once

#include "db/sql_result.h"
#include "db/store.h"

#define CHANNEL_WORK "aafl_work"
#define CHANNEL_SOLUTIONS "aafl_solutions"

typedef struct {
    enum { PARAM_END, PARAM_TEXT, PARAM_INTEGER, PARAM_NUMBER, PARAM_BYTES } kind;
    union {
        const char *text; /* any bytes; NULL for SQL's null */
        int64_t integer;
        double number;
        GBytes *bytes;
    };
} Param;

#define P_TEXT(value) ((Param){PARAM_TEXT, .text = (value)})
#define P_JSON(value) P_TEXT(json_line(value))
#define P_INTEGER(value) ((Param){PARAM_INTEGER, .integer = (value)})
#define P_FLAG(value) P_TEXT((value) ? "true" : "false")
#define P_NUMBER(value) ((Param){PARAM_NUMBER, .number = (value)})
#define P_BYTES(value) ((Param){PARAM_BYTES, .bytes = (value)})
#define P_NONE ((Param){PARAM_END, .text = NULL})

/*
 * `sql` must be a constant. Outside a transaction, a statement is repeated after a lost connection, a deadlock, or a
 * race for a unique key or with pruning.
 */
#define query(store, error, sql, ...) query_rows(store, sql, (const Param[]){__VA_ARGS__, P_NONE}, error)
#define execute(store, error, sql, ...) query_succeeded(query(store, error, sql, __VA_ARGS__))

PGresult *query_rows(Store *store, const char *sql, const Param *params, GError **error);

bool transaction_begin(Store *store, GError **error);
/* Commits if `ok`, else rolls back and returns false. */
bool transaction_end(Store *store, bool ok, GError **error);
