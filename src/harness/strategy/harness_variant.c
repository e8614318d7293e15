/* What the library's own harnesses call, now with every option free; and its neighbours, which are named alike. */
#include <string.h>

#include "harness/api/name_words.h"
#include "harness/codegen/harness_design.h"
#include "harness/strategy/strategy.h"

static int count_options(const Function *function)
{
    int count = 0;
    each_of (Arg, arg, function->args)
        count += (arg->role >= ROLE_BOOL && arg->role <= ROLE_REAL) || arg->role == ROLE_STRUCT;
    return count;
}

static double value(const StrategyInput *input, const Function *function, const double *weights)
{
    double nearness = 0;
    each_of (Function, called, input->own_calls) {
        double likeness = (double)shared_start(function->name, called->name) / (double)strlen(called->name);
        if (called->takes_data || function_exposure(called) >= 1)
            nearness = MAX(nearness, likeness >= 0.7 ? likeness : 0);
    }
    return nearness * (1 + 0.25 * MIN(count_options(function), 4)) * function_weight(function, weights);
}

const Strategy harness_variant_strategy = {.name = "harness-variant",
                                           .needs_own_harnesses = true,
                                           .value = value,
                                           .measure =
                                               "uncovered branches near an existing harness, weighted by options"};
