/* What an explorer calls: an opening for its target, then whatever its input chooses from a table. */
#pragma once

#include "harness/api/api.h"
#include "harness/records/harness_record.h"

#define DESIGN_MOST_CALLS 240 /* One byte chooses among them. */

typedef struct {
    const Api *api;
    const Function *target;
    GPtrArray *opening, *table;
    GPtrArray *functions; /* those, and the constructors that they need */
} Design;

/* Adds the ids of `opening` and `table` to a harness's record. `wanted` says for each node how much of it is still to
 * be covered. Of the Functions in `elsewhere`, the table gets only those that make or set up objects. */
void design_choose(const Api *api, const Function *target, const double *wanted, const GPtrArray *elsewhere,
                   Harness *harness);
Design *design_of_harness(const Api *api, Harness *harness);
void design_free(Design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Design, design_free)

/* The sum of the weights of the call graph nodes that the function reaches. */
double function_weight(const Function *function, const double *weights);
/* Whether calling the function again and again is the way to use it. */
bool function_iterates(const Function *function);
