/* Chains of create, use and destroy: a function that makes or feeds an object is worth all that can then be done to it.
 */
#include "harness/codegen/harness_design.h"
#include "harness/strategy/strategy.h"

static const Kind *kind_begun_by(const Function *function)
{
    const Kind *product = function_product(function);
    return product                                                            ? product
           : function->subject && function->takes_data && !function->is_setup ? function->subject->kind
                                                                              : NULL;
}

static double value(const StrategyInput *input, const Function *function, const double *weights)
{
    const Kind *kind = kind_begun_by(function);
    if (!kind)
        return 0;
    /* One chain for each kind: it starts at the function that takes the most from the input. */
    double merit = function_exposure(function) * function->reach, sum = 0;
    g_autofree bool *counted = g_new0(bool, json_count(input->api->nodes) + 1);
    each_of (Function, other, input->api->functions) {
        double other_merit = function_exposure(other) * other->reach;
        if (!other->unusable && kind_begun_by(other) == kind &&
            (other_merit > merit || (other_merit == merit && g_strcmp0(other->id, function->id) < 0)))
            return 0;
    }
    each_of (Function, other, input->api->functions) {
        bool uses_it =
            !other->unusable && (other == function || (other->subject && kind_serves_as(kind, other->subject->kind)));
        for (guint i = 0; uses_it && i < other->reached->len; i++) {
            int node = g_array_index(other->reached, int, i);
            sum += counted[node] ? 0 : weights[node];
            counted[node] = true;
        }
    }
    return sum;
}

const Strategy api_sequencing_strategy = {.name = "api-sequencing",
                                          .wants_main_jobs = true,
                                          .value = value,
                                          .measure = "uncovered branches within reach of the calls on its object"};
