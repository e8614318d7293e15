/* Functions that take input and reach much code. */
#include "harness/codegen/harness_design.h"
#include "harness/strategy/strategy.h"

static double value(G_GNUC_UNUSED const StrategyInput *input, const Function *function, const double *weights)
{
    return function_exposure(function) * function_weight(function, weights);
}

const Strategy high_value_strategy = {.name = "high-value",
                                      .wants_main_jobs = true,
                                      .value = value,
                                      .measure = "uncovered branches within reach, weighted by exposure to input"};
