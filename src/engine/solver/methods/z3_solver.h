/* Z3, in a child with hard limits on time and memory. */
#pragma once

#include "engine/solver/methods/methods.h"

#define SOLVER_Z3_MAX_MEMORY_BYTES (UINT64_C(1) << 30)
#define SOLVER_Z3_MAX_STEPS 200000
#define SOLVER_Z3_MAX_TABLE_ENTRIES 4096

typedef struct {
    const char *directory; /* of the child; may be NULL */
    bool keep_scripts;     /* write each query there */
    double most_seconds;   /* the user's limit for one query */
} Z3Options;

enum verdict solve_by_z3(Query *query, enum encoding encoding, double seconds, const Z3Options *options);
