/* Code that a build with other options has, and the default build has not. */
#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"
#include "harness/strategy/strategy.h"

static void weigh(const StrategyInput *input, double *weights)
{
    g_autoptr(json_object) usual = json_object_new_object();
    g_autofree double *here = coverage_missed_by_node(input->build, NULL);
    g_autofree double *there = input->base_api ? coverage_missed_by_node(input->base_build, NULL) : NULL;
    json_each (node, there ? input->base_api->nodes : NULL)
        json_object_array_add(json_list(usual, json_text(node, "name")), json_object_new_int((int)there[node_index]));
    json_each (node, input->api->nodes) {
        bool is_same = !there;
        json_each (count, json_member(usual, json_text(node, "name")))
            is_same |= json_object_get_int(count) == (int)here[node_index];
        weights[node_index] *= !is_same;
    }
}

static double value(G_GNUC_UNUSED const StrategyInput *input, const Function *function, const double *weights)
{
    return (1 + function_exposure(function)) / 2 * function_weight(function, weights);
}

const Strategy config_strategy = {.name = "config",
                                  .weigh = weigh,
                                  .value = value,
                                  .measure = "uncovered branches in functions that this configuration changes"};
