/* The queries that one search has asked, so that none is asked whose answer follows from theirs. */
#pragma once

#include "engine/solver/query.h"

/* What a query leaves free. */
typedef struct {
    bool merged; /* it is on the trace with its diamonds merged */
    enum keeping keeping;
    const GArray *offsets;
} Freedom;

typedef struct {
    Freedom freedom;
    unsigned checks, allowed_values;
    unsigned methods; /* that it has had, in the caller's terms */
    enum verdict verdict;
} Asked;

/* A list of Asked. */
GPtrArray *asked_new(void);
/* Adds the query unless it is there: two freedoms often come to the same one, as when the path has no guards. */
Asked *asked_enter(GPtrArray *list, const Query *query, Freedom freedom);
/* Whether a query with at least that much freedom had no answer. */
bool asked_rules_out(const GPtrArray *list, Freedom freedom);
/* Whether some query was neither answered nor shown to be impossible. */
bool asked_leaves_doubt(const GPtrArray *list);
