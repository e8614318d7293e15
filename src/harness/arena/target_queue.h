/* Which harnesses a run has: from strategies and the user's lists to the queue, and out again by pruning. */
#pragma once

#include "harness/arena/arena_run.h"

/* The other configurations that the spec asks for: [{name, args}]. */
json_object *targets_configurations(json_object *spec, json_object *base, GError **error);
/* The function that a name of `functions` means; NULL with a usage error. */
const Function *targets_find_function(const Api *api, const char *name, GError **error);
/* A queued harness, with a name of its own. */
Harness *targets_add_harness(Run *run, const BuildConfig *config, const char *stem, const char *ending);
/* The same for a function. It is not saved yet. */
Harness *targets_add_function(Run *run, const BuildConfig *config, const Function *function, enum harness_origin origin,
                              const char *strategy, const char *why);
/* Queues a configuration's own harnesses and the functions that the user named. */
bool targets_add_given(Run *run, BuildConfig *config, GError **error);
/* Appends a StrategyPass for each strategy that applies to a configuration. */
void targets_list_passes(const Run *run, BuildConfig *config, GPtrArray *passes);
/* What strategy_choose() gives, with `candidates` as in an StrategyInput. */
json_object *targets_rank(const Run *run, const StrategyPass *pass, const char *covered, GPtrArray *candidates,
                          guint count);
/* Makes each strategy pending for a configuration. */
void targets_queue_strategies(Run *run, BuildConfig *config);
/* Lets pending strategies queue their targets, as far as the spec's concurrency allows. */
void targets_advance(Run *run);
/* Chooses what a queued harness calls. False if it is no longer needed. */
bool targets_design(Run *run, Harness *harness);
/* Prunes harnesses whose branches the others cover, while more than `room` are admitted. `busy` ones are spared. */
void targets_prune(Run *run, const GPtrArray *busy, int least_slices, int64_t room);
