/*
 * Which public function goes to the LLM, and when:
 * - the arena names it in `functions`, and generation cannot call it or its harness was rejected: at once
 * - a strategy chose it, and its generated harness was rejected: at once
 * - generation cannot call it: it is variadic, or an argument cannot be made: once coverage has levelled off
 * - its generated harness has stopped gaining: the same
 * - any other: after the last pull-in
 *
 * Unless it is named, it must reach two uncovered branches in functions that are at least half uncovered. Deprecated
 * and internal functions, destructors and those that change the whole process are left alone, and so is code on which
 * the model has failed before.
 *
 * The strategies take turns to rank these functions. The model is shown up to three times `target_count` of them and
 * chooses up to `target_count`; if its answer names none, the strategy's order holds. A run gives it at most
 * `target_count` × (1 + `follow_up_pull_ins`) targets, beside the named ones. It never chooses the targets of
 * generation, which would then have to wait for it.
 */
#include "harness/arena/llm_targets.h"

#include "common/base/log.h"
#include "harness/arena/target_queue.h"
#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"

#define CANDIDATES_PER_TARGET 3
#define LEAST_GAP 2 /* branches */

static Harness *harness_for(const Run *run, const BuildConfig *config, const Function *function, bool by_llm)
{
    each_of (Harness, harness, run->harnesses)
        if (harness_is_in(harness, config) && !harness_is_own(harness) && !harness->is_plain &&
            harness_is_by_llm(harness) == by_llm && g_strcmp0(harness->target_id, function->id) == 0)
            return harness;
    return NULL;
}

/*
 * The set of branches that are no gap. Most libraries leave a few in every function that only a failing malloc() takes,
 * so a function counts once half of it is uncovered. Code on which the LLM has failed is not paid for twice.
 */
static char *settled_branches(const Run *run, const BuildConfig *config)
{
    g_autofree char *covered = run_covered(run, config, false, NULL);
    g_autofree double *all = coverage_missed_by_node(config->build, NULL),
                      *missed = coverage_missed_by_node(config->build, covered);
    each_of (Harness, harness, run->harnesses) {
        bool has_failed = harness_is_by_llm(harness) && harness_is(harness, HARNESS_REJECTED) &&
                          !harness->was_admitted && harness_is_in(harness, config);
        const Function *target = has_failed ? api_function(config->api, harness->target_id) : NULL;
        for (guint i = 0; target && i < target->reached->len; i++)
            missed[g_array_index(target->reached, int, i)] = 0;
    }
    json_object *nodes = json_member(config->build, "branch_nodes");
    char *settled = g_strnfill(json_count(nodes), '0');
    json_each (node, nodes) {
        int index = json_object_get_int(node);
        settled[node_index] = index < 0 || 2 * missed[index] < all[index] ? '1' : '0';
    }
    coverage_unite(&settled, covered);
    return settled;
}

bool llm_targets_remain(const Run *run, const BuildConfig *config, const Function *function)
{
    g_autofree char *settled = settled_branches(run, config);
    g_autofree double *gaps = coverage_missed_by_node(config->build, settled);
    return function_weight(function, gaps) >= LEAST_GAP;
}

/* Why generation cannot cover it; NULL while it still may. */
static const char *obstacle_to(const Run *run, const BuildConfig *config, const Function *function, bool is_final)
{
    const Harness *tried = function->unusable ? NULL : harness_for(run, config, function, false);
    if (function->unusable)
        return function->unusable;
    if (tried && harness_is(tried, HARNESS_REJECTED))
        return tried->state_on_resume ? NULL : tried->reason;
    bool is_stuck = tried && !harness_is(tried, HARNESS_QUEUED) &&
                    (!harness_is(tried, HARNESS_ADMITTED) || tried->slices_without_gain > 0);
    return is_stuck || is_final ? "its harnesses leave much of this code uncovered" : NULL;
}

/* `named` is the entry of the arena's `functions` that asked for it, or NULL. */
static void assign_to_llm(Run *run, const BuildConfig *config, const Function *function, const char *strategy,
                          const char *why, const char *named)
{
    Harness *harness = targets_add_function(run, config, function, BY_LLM, strategy, why);
    harness->obstacle = g_strdup(obstacle_to(run, config, function, true));
    harness->named = g_strdup(named);
    log_fields(LEVEL_INFO, harness_log_fields(harness), "%s goes to the model", function->name);
    run_save_harness(run, harness);
}

/* A function that the user named need not wait for coverage to level off. */
static void assign_named_to_llm(Run *run)
{
    each_of (Harness, harness, run->harnesses) {
        bool has_failed = harness->named && !harness_is_by_llm(harness) && !harness->state_on_resume &&
                          (harness_is(harness, HARNESS_SKIPPED) || harness_is(harness, HARNESS_REJECTED));
        const BuildConfig *config = has_failed ? run_config(run, harness->configuration) : NULL;
        const Function *function = config && config->api ? api_function(config->api, harness->target_id) : NULL;
        if (function && !harness_for(run, config, function, true))
            assign_to_llm(run, config, function, harness->strategy, harness->why, harness->named);
    }
}

static json_object *candidates_of(const Run *run, BuildConfig *config, const Strategy *strategy, guint count,
                                  bool is_final)
{
    g_autofree char *settled = settled_branches(run, config);
    g_autofree double *gaps = coverage_missed_by_node(config->build, settled);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    each_of (Function, function, config->api->functions)
        if (!function->is_off_limits && function_weight(function, gaps) >= LEAST_GAP &&
            !harness_for(run, config, function, true) && obstacle_to(run, config, function, is_final))
            g_ptr_array_add(functions, function);
    return targets_rank(run, &(StrategyPass){strategy, config}, settled, functions, count);
}

static void assign_candidate(Run *run, const BuildConfig *config, const json_object *candidate)
{
    assign_to_llm(run, config, api_function(config->api, json_text(candidate, "target_id")),
                  json_text(candidate, "strategy"), json_text(candidate, "why"), NULL);
}

/* Without `chosen`, the strategy's own order holds. */
static void close_offer(LlmJobs *llm_jobs, json_object *chosen)
{
    g_autoptr(json_object) offer = g_steal_pointer(&llm_jobs->offer);
    const BuildConfig *config = run_config(llm_jobs->run, json_text(offer, "configuration"));
    json_each (candidate, json_member(offer, "candidates"))
        if (!json_count(chosen) && (int64_t)candidate_index < json_integer(offer, "count"))
            assign_candidate(llm_jobs->run, config, candidate);
    json_each (id, chosen)
        json_each (candidate, json_member(offer, "candidates"))
            if (json_object_equal(id, json_member(candidate, "target_id")))
                assign_candidate(llm_jobs->run, config, candidate);
}

static int64_t targets_unused(const Run *run)
{
    int64_t left = json_integer(run->spec, "target_count") * (1 + json_integer(run->spec, "budget.follow_up_pull_ins"));
    each_of (Harness, harness, run->harnesses)
        left -= harness_is_by_llm(harness) && !harness->named;
    return left;
}

/* How many more targets the LLM may be offered; none while it has some waiting. */
static int64_t targets_left(const Run *run)
{
    each_of (Harness, harness, run->harnesses)
        if (harness_is_by_llm(harness) && harness_is(harness, HARNESS_QUEUED))
            return 0;
    return targets_unused(run);
}

/* A strategy chose the target as one of the best, so it need not wait for coverage to level off either. */
static void assign_rejected_to_llm(Run *run)
{
    each_of (Harness, harness, run->harnesses) {
        bool has_failed = harness_is(harness, HARNESS_REJECTED) && !harness_is_by_llm(harness) &&
                          !harness_is_own(harness) && !harness->named && !harness->state_on_resume;
        const BuildConfig *config = has_failed ? run_config(run, harness->configuration) : NULL;
        const Function *function = config && config->api ? api_function(config->api, harness->target_id) : NULL;
        if (function && !function->is_off_limits && !harness_for(run, config, function, true) &&
            targets_unused(run) > 0 && llm_targets_remain(run, config, function))
            assign_to_llm(run, config, function, harness->strategy, harness->why, NULL);
    }
}

void llm_targets_offer(LlmJobs *llm_jobs, bool is_final)
{
    Run *run = llm_jobs->run;
    int64_t count = MIN(targets_left(run), json_integer(run->spec, "target_count"));
    if (llm_jobs->offer || count <= 0 || llm_jobs->exhausted_configs == run->configs->len)
        return;
    g_autoptr(GPtrArray) passes = g_ptr_array_new_with_free_func(g_free);
    each_of (BuildConfig, config, run->configs)
        if (config->build)
            targets_list_passes(run, config, passes);
    for (guint i = 0; i < passes->len; i++) {
        const StrategyPass *pass = passes->pdata[llm_jobs->offers++ % passes->len];
        g_autoptr(json_object) candidates =
            candidates_of(run, pass->config, pass->strategy, CANDIDATES_PER_TARGET * count, is_final);
        if (json_count(candidates) == 0)
            continue;
        llm_jobs->offer = json_object_new_object();
        json_set_text(llm_jobs->offer, "configuration", pass->config->name);
        json_set_integer(llm_jobs->offer, "count", count);
        json_object_object_add(llm_jobs->offer, "candidates", json_object_get(candidates));
        if ((int64_t)json_count(candidates) <= count)
            close_offer(llm_jobs, NULL);
        return;
    }
    if (is_final)
        llm_jobs->exhausted_configs = run->configs->len;
}

static void take_choice(LlmJobs *llm_jobs, G_GNUC_UNUSED LlmTask *task, json_object *done)
{
    close_offer(llm_jobs, json_member(done, "chosen"));
}

static void take_configurations(LlmJobs *llm_jobs, G_GNUC_UNUSED LlmTask *task, json_object *done)
{
    json_set_flag(llm_jobs->run->state, "configurations_proposed", !llm_jobs_was_cut_off(done));
    json_each (entry, json_member(done, "configurations")) {
        log_info("the model proposes the configuration %s", json_text(entry, "name"));
        BuildConfig *config = run_add_config(llm_jobs->run, entry);
        if (config)
            config->origin = BY_LLM;
    }
}

/* How many configurations the LLM may add, once each of the others has been built or has failed. */
static int64_t configurations_left(const Run *run)
{
    int64_t left = json_integer(run->spec, "config.max") + 1;
    each_of (BuildConfig, config, run->configs) {
        if (!config->build && !config->failure)
            return 0;
        left -= config->build != NULL;
    }
    return json_count(json_member(run->spec, "config.slugs")) || json_flag(run->state, "configurations_proposed")
               ? 0
               : left;
}

void llm_targets_advance(LlmJobs *llm_jobs)
{
    Run *run = llm_jobs->run;
    if (!llm_jobs->is_off)
        assign_named_to_llm(run);
    if (!llm_jobs->is_off && !llm_jobs->offer)
        assign_rejected_to_llm(run);
    if (llm_jobs->offer && llm_jobs_may_ask(llm_jobs) && !llm_jobs_count(llm_jobs, TASK_CHOOSE, NULL)) {
        const BuildConfig *config = run_config(run, json_text(llm_jobs->offer, "configuration"));
        json_object *request = llm_jobs_request(llm_jobs, TASK_CHOOSE, config, "the targets");
        json_share(request, llm_jobs->offer, "candidates", "count", NULL);
        llm_jobs_send(llm_jobs, request, (LlmTask){.kind = TASK_CHOOSE, .take = take_choice});
    }
    if (configurations_left(run) > 0 && llm_jobs_may_ask(llm_jobs) && !llm_jobs_count(llm_jobs, TASK_CONFIGURE, NULL)) {
        json_object *request = llm_jobs_request(llm_jobs, TASK_CONFIGURE, run->configs->pdata[0], "the configurations");
        json_set_integer(request, "count", configurations_left(run));
        each_of (BuildConfig, config, run->configs) {
            json_object *existing = json_append_map(json_list(request, "existing"));
            json_object_object_add(existing, "args", json_object_get(config->args));
            json_set_text(existing, "failure", config->failure);
        }
        llm_jobs_send(llm_jobs, request, (LlmTask){.kind = TASK_CONFIGURE, .take = take_configurations});
    }
}
