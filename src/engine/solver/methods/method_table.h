/* Puts a query to the solving methods, from the cheapest to the dearest. */
#pragma once

#include "common/base/json_helpers.h"
#include "engine/solver/methods/z3_solver.h"

/* A set of these says which methods may be used. */
enum method_class {
    METHODS_BOUNDS = 1,
    METHODS_EVALUATION = 2,
    /* A short run of Z3. On the query with the most free bytes, it mostly shows that no other has an answer. */
    METHODS_BRIEF_Z3 = 4,
    METHODS_Z3 = 8,
    METHODS_SYSTEMS = 16, /* for several conditions on the same fields */
};

typedef struct {
    const Z3Options *z3;
    const json_object *templates; /* those that match the branch, whose methods go first; may be NULL */
    GHashTable *counters;         /* a win is a verdict */
    GHashTable *cache;            /* of verdicts */
} MethodOptions;

/* Works within the query's budget. Sets *method to the name of the last method that ran, if any did. */
enum verdict methods_solve(Query *query, unsigned classes, const MethodOptions *options, const char **method);

/* Whether the best of those templates was solved by Z3. */
bool methods_prefer_z3(const MethodOptions *options);
