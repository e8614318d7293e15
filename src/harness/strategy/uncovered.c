/* What the library's own harnesses miss, here and in OSS-Fuzz's last report. */
#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"
#include "harness/strategy/strategy.h"

static void weigh(const StrategyInput *input, double *weights)
{
    g_autofree char *covered = g_strdup(input->covered);
    coverage_unite(&covered, input->own_covered);
    g_autofree double *missed = coverage_missed_by_node(input->build, covered);
    json_each (node, input->api->nodes) {
        double percent = json_number(json_member(input->build, "snapshot"), json_text(node, "name"));
        weights[node_index] = missed[node_index] * CLAMP(1 - percent / 100, 0, 1);
    }
}

static double value(const StrategyInput *input, const Function *function, const double *weights)
{
    return (list_has(input->own_calls, function) ? 0.3 : 1) * (1 + function_exposure(function)) / 2 *
           function_weight(function, weights);
}

const Strategy uncovered_strategy = {.name = "uncovered",
                                     .wants_main_jobs = true,
                                     .needs_own_harnesses = true,
                                     .weigh = weigh,
                                     .value = value,
                                     .measure =
                                         "branches within reach that no harness covers, weighted by exposure to input"};
