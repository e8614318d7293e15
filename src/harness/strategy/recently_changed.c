/* Code that the latest commits touched. */
#include <math.h>
#include <string.h>

#include "harness/codegen/harness_design.h"
#include "harness/library/source_tree.h"
#include "harness/strategy/strategy.h"

#define HALF_LIFE_COMMITS 10.0
#define FRESH_WORTH 10

/* Line numbers hold only for a file's latest change; for earlier ones, git's name for the function must do. */
static bool touches(json_object *change, bool is_latest, json_object *node)
{
    const char *name = json_text(node, "name");
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    json_each (hunk, json_member(change, "hunks"))
        if (is_latest ? json_integer(hunk, "first") <= json_integer(node, "last") &&
                            json_integer(hunk, "last") >= json_integer(node, "first")
                      : g_strcmp0(json_text(hunk, "function"), name) == 0)
            return true;
    return false;
}

static void weigh(const StrategyInput *input, double *weights)
{
    json_each (node, input->api->nodes) {
        const char *file = json_text(node, "file") ? tree_short_path(input->build, json_text(node, "file")) : "";
        double freshness = 0;
        int seen = 0;
        json_each (change, json_member(input->build, "changes"))
            if (g_str_equal(json_text(change, "file"), file) && touches(change, seen++ == 0, node))
                freshness += exp2(-json_number(change, "age") / HALF_LIFE_COMMITS);
        weights[node_index] = FRESH_WORTH * freshness * sqrt(weights[node_index]);
    }
}

/* Of the functions that reach a change, the one that holds it, or else the smallest, gets there soonest. */
static double value(G_GNUC_UNUSED const StrategyInput *input, const Function *function, const double *weights)
{
    double own = function->node >= 0 ? weights[function->node] : 0;
    return (own + function_weight(function, weights)) * (1 + function_exposure(function)) / 2 /
           (1 + function->reached->len / 200.0);
}

const Strategy recently_changed_strategy = {.name = "recently-changed",
                                            .weigh = weigh,
                                            .value = value,
                                            .measure = "points for uncovered code in recent commits"};
