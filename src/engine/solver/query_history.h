/* The queries that were asked about one branch, so that none is asked whose verdict follows from theirs. */
#pragma once

#include "engine/solver/query.h"

/* What a query leaves free. */
typedef struct {
    bool merged; /* it is on the trace with its diamonds merged */
    enum keeping keeping;
    const GArray *offsets;
} QueryScope;

typedef struct {
    QueryScope scope;
    unsigned checks, allowed_values;
    unsigned methods; /* the classes of methods that have tried it */
    enum verdict verdict;
} PastQuery;

/* A list of PastQuery. */
GPtrArray *query_history_new(void);
/* Adds the query unless it is there: two scopes often give the same query, as when the path has no checksum. */
PastQuery *query_history_enter(GPtrArray *list, const Query *query, QueryScope scope);
/* Whether a query that left at least as much free had no answer. */
bool query_history_rules_out(const GPtrArray *list, QueryScope scope);
/* Whether some query was neither answered nor shown to be impossible. */
bool query_history_leaves_doubt(const GPtrArray *list);
