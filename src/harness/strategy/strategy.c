#include "harness/strategy/strategy.h"

#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"

#define LEAST_VALUE 2.0
#define LEAST_SHARE 0.02 /* of the first target's value */
#define WEIGHT_LEFT 0.05 /* for code that an earlier target reaches */

static const Strategy *const strategies[] = {&high_value_strategy,       &uncovered_strategy,
                                             &recently_changed_strategy, &harness_variant_strategy,
                                             &api_sequencing_strategy,   &config_strategy};

const Strategy *strategy_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++)
        if (g_str_equal(strategies[i]->name, name))
            return strategies[i];
    return NULL;
}

json_object *strategy_choose(const Strategy *strategy, const StrategyInput *input, guint count)
{
    json_object *targets = json_object_new_array();
    g_autofree double *weights = coverage_missed_by_node(input->build, input->covered);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    if (strategy->weigh)
        strategy->weigh(input, weights);
    for (double least = LEAST_VALUE; chosen->len < count;) {
        const Function *best = NULL;
        double best_value = least;
        each_of (Function, function, input->candidates ? input->candidates : input->api->functions) {
            bool is_open = (input->candidates || (!function->unusable && !list_has(input->targeted, function))) &&
                           !list_has(chosen, function);
            double value = is_open ? strategy->value(input, function, weights) : 0;
            if (value > best_value || (!best && value >= least)) {
                best = function;
                best_value = value;
            }
        }
        if (!best)
            break;
        least = MAX(least, LEAST_SHARE * best_value);
        g_ptr_array_add(chosen, (void *)best);
        g_autofree char *why = g_strdup_printf("%.0f %s", best_value, strategy->measure);
        json_object *target = json_append_map(targets);
        json_set_text(target, "target_id", best->id);
        json_set_text(target, "target", best->name);
        json_set_text(target, "strategy", strategy->name);
        json_set_integer(target, "score", (int64_t)(best_value + 0.5));
        json_set_text(target, "why", why);
        for (guint i = 0; i < best->reached->len; i++)
            weights[g_array_index(best->reached, int, i)] *= WEIGHT_LEFT;
    }
    return targets;
}
