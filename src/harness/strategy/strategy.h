/* A strategy says which code is worth reaching, and through which functions. Choosing among them is common to all. */
#pragma once

#include "harness/api/api.h"

/* What is known of one build when targets are chosen. */
typedef struct {
    const Api *api;
    json_object *build;
    const Api *base_api; /* of the default build, if this is another */
    json_object *base_build;
    const char *covered;     /* the set of branches, by generated harnesses; or NULL */
    const char *own_covered; /* by the library's own */
    GPtrArray *own_calls;    /* Functions that those call */
    GPtrArray *targeted;     /* Functions that are targets already */
    GPtrArray *candidates;   /* Functions to choose among; NULL for those that generation can call and has not tried */
} StrategyInput;

typedef struct {
    const char *name;
    bool wants_main_jobs;     /* each of them gets a plain harness */
    bool needs_own_harnesses; /* to have been validated */
    /* Scales each node's weight, which starts as its branches that no generated harness covers. May be NULL. */
    void (*weigh)(const StrategyInput *input, double *weights);
    /* What a function is worth as a target; 0 if it is none. */
    double (*value)(const StrategyInput *input, const Function *function, const double *weights);
    const char *measure; /* what that value counts */
} Strategy;

extern const Strategy high_value_strategy, uncovered_strategy, recently_changed_strategy, harness_variant_strategy,
    api_sequencing_strategy, config_strategy;

const Strategy *strategy_named(const char *name);
/* Greedy set cover: up to `count` targets that lead to different code: [{target_id, target, strategy, score, why}]. */
json_object *strategy_choose(const Strategy *strategy, const StrategyInput *input, guint count);
