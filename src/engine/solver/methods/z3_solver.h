/* Z3, in a resident helper with hard limits on time and memory. */
#pragma once

#include "engine/solver/methods/methods.h"

#define SOLVER_Z3_MAX_STEPS 200000
#define SOLVER_Z3_MAX_TABLE_ENTRIES 4096

typedef struct {
    const char *directory; /* of the helper; may be NULL */
    bool keep_scripts;     /* write each query there */
    double most_seconds;   /* the user's limit for one query */
} Z3Options;

/* The first query does this too, but a process is quicker to fork before it has traced anything. */
void z3_start_helper(void);

enum verdict solve_by_z3(Query *query, enum encoding encoding, double seconds, const Z3Options *options);
