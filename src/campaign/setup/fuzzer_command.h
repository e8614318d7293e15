/* The command line and environment of one afl-fuzz that aafl starts. */
#pragma once

#include "campaign/setup/campaign_plan.h"

typedef struct {
    char **argv, **env;
} Invocation;

/* `index` counts the plan's fuzzers; `version` is that of afl-fuzz. */
bool invocation_build(Invocation *invocation, const Plan *plan, int index, int version, GError **error);
void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Why afl-fuzz cannot load our mutator module, so that solutions must wait for its next sync; else NULL. */
const char *invocation_mutator_obstacle(const Plan *plan);
/* While this file exists, that module lets the fuzzer rest. */
char *invocation_rest_file(const char *instance);
