/* What the free tier has left: targets that it did not cover, and configurations that it did not find. */
#include "common/base/log.h"
#include "harness/arena/llm_jobs.h"
#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"

#define CANDIDATES_PER_TARGET 3
#define LEAST_GAP 2 /* branches */

static json_object *record_for(const Run *run, const World *world, const Function *function, bool by_llm)
{
    json_each (record, run->harnesses)
        if (harness_is_in(record, world) && !harness_is_own(record) && harness_is_by_llm(record) == by_llm &&
            g_strcmp0(json_text(record, "target_id"), function->id) == 0)
            return record;
    return NULL;
}

/*
 * The set of branches that are no gap. Most libraries leave a few in every function that only a failing malloc() takes,
 * so a function counts once half of it is uncovered. Code on which the model has failed is not paid for twice.
 */
static char *settled_branches(const Run *run, const World *world)
{
    g_autofree char *covered = run_covered(run, world, false, NULL);
    g_autofree double *all = outlook_uncovered(world->build, NULL), *missed = outlook_uncovered(world->build, covered);
    json_each (record, run->harnesses) {
        bool has_failed = harness_is_by_llm(record) && harness_is(record, "rejected") &&
                          !json_flag(record, "was_admitted") && harness_is_in(record, world);
        const Function *target = has_failed ? api_function(world->api, json_text(record, "target_id")) : NULL;
        for (guint i = 0; target && i < target->reached->len; i++)
            missed[g_array_index(target->reached, int, i)] = 0;
    }
    json_object *nodes = json_member(world->build, "branch_nodes");
    char *settled = g_strnfill(json_count(nodes), '0');
    json_each (node, nodes) {
        int index = json_object_get_int(node);
        settled[node_index] = index < 0 || 2 * missed[index] < all[index] ? '1' : '0';
    }
    coverage_unite(&settled, covered);
    return settled;
}

bool gaps_remain(const Run *run, const World *world, const Function *function)
{
    g_autofree char *settled = settled_branches(run, world);
    g_autofree double *gaps = outlook_uncovered(world->build, settled);
    return function_weight(function, gaps) >= LEAST_GAP;
}

/* Why generation cannot cover it; NULL while it still may. */
static const char *obstacle_to(const Run *run, const World *world, const Function *function, bool is_final)
{
    json_object *tried = function->unusable ? NULL : record_for(run, world, function, false);
    if (function->unusable)
        return function->unusable;
    if (tried && harness_is(tried, "rejected"))
        return json_text(tried, "state_on_resume") ? NULL : json_text(tried, "reason");
    bool is_stuck =
        tried && !harness_is(tried, "queued") && (!harness_is(tried, "admitted") || json_integer(tried, "barren") > 0);
    return is_stuck || is_final ? "its harnesses leave much of this code uncovered" : NULL;
}

static void commission(Run *run, const World *world, const json_object *target)
{
    const Function *function = api_function(world->api, json_text(target, "target_id"));
    json_object *record = targets_add_record(run, world, function->label, "_model_fuzzer");
    json_share(record, target, "target_id", "target", "strategy", "why", NULL);
    json_set_text(record, "tier", "model");
    json_set_text(record, "obstacle", obstacle_to(run, world, function, true));
    if (json_member(target, "named"))
        json_share(record, target, "named", NULL);
    log_fields(LEVEL_INFO, harness_fields(record), "%s goes to the model", function->name);
    run_save_harness(run, record);
}

/* A function that the user named need not wait for coverage to level off. */
static void commission_named(Run *run)
{
    json_each (record, run->harnesses) {
        bool has_failed = json_member(record, "named") && !harness_is_by_llm(record) &&
                          !json_text(record, "state_on_resume") &&
                          (harness_is(record, "skipped") || harness_is(record, "rejected"));
        const World *world = has_failed ? run_world(run, json_text(record, "configuration")) : NULL;
        const Function *function =
            world && world->api ? api_function(world->api, json_text(record, "target_id")) : NULL;
        if (function && !record_for(run, world, function, true))
            commission(run, world, record);
    }
}

static json_object *candidates_of(const Run *run, World *world, const Strategy *strategy, guint count, bool is_final)
{
    g_autofree char *settled = settled_branches(run, world);
    g_autofree double *gaps = outlook_uncovered(world->build, settled);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    each_of (Function, function, world->api->functions)
        if (!function->is_off_limits && function_weight(function, gaps) >= LEAST_GAP &&
            !record_for(run, world, function, true) && obstacle_to(run, world, function, is_final))
            g_ptr_array_add(functions, function);
    return targets_rank(run, &(Pull){strategy, world}, settled, functions, count);
}

/* Without `chosen`, the strategy's own order holds. */
static void close_offer(Counsel *counsel, json_object *chosen)
{
    g_autoptr(json_object) offer = g_steal_pointer(&counsel->offer);
    const World *world = run_world(counsel->run, json_text(offer, "configuration"));
    json_each (candidate, json_member(offer, "candidates"))
        if (!json_count(chosen) && (int64_t)candidate_index < json_integer(offer, "count"))
            commission(counsel->run, world, candidate);
    json_each (id, chosen)
        json_each (candidate, json_member(offer, "candidates"))
            if (json_object_equal(id, json_member(candidate, "target_id")))
                commission(counsel->run, world, candidate);
}

/* How many more targets the model may get; none while it has some waiting. */
static int64_t targets_left(const Run *run)
{
    int64_t left =
        json_integer(run->order, "target_count") * (1 + json_integer(run->order, "budget.follow_up_pull_ins"));
    json_each (record, run->harnesses) {
        if (harness_is_by_llm(record) && harness_is(record, "queued"))
            return 0;
        left -= harness_is_by_llm(record) && !json_member(record, "named");
    }
    return left;
}

void gaps_offer(Counsel *counsel, bool is_final)
{
    Run *run = counsel->run;
    int64_t count = MIN(targets_left(run), json_integer(run->order, "target_count"));
    if (counsel->offer || count <= 0 || counsel->spent_worlds == run->worlds->len)
        return;
    g_autoptr(GPtrArray) pulls = g_ptr_array_new_with_free_func(g_free);
    each_of (World, world, run->worlds)
        if (world->build)
            targets_list_pulls(run, world, pulls);
    for (guint i = 0; i < pulls->len; i++) {
        const Pull *pull = pulls->pdata[counsel->offers++ % pulls->len];
        g_autoptr(json_object) candidates =
            candidates_of(run, pull->world, pull->strategy, CANDIDATES_PER_TARGET * count, is_final);
        if (json_count(candidates) == 0)
            continue;
        counsel->offer = json_object_new_object();
        json_set_text(counsel->offer, "configuration", json_text(pull->world->entry, "name"));
        json_set_integer(counsel->offer, "count", count);
        json_object_object_add(counsel->offer, "candidates", json_object_get(candidates));
        if ((int64_t)json_count(candidates) <= count)
            close_offer(counsel, NULL);
        return;
    }
    if (is_final)
        counsel->spent_worlds = run->worlds->len;
}

static void take_choice(Counsel *counsel, G_GNUC_UNUSED Errand *errand, json_object *done)
{
    close_offer(counsel, json_member(done, "chosen"));
}

static void take_configurations(Counsel *counsel, G_GNUC_UNUSED Errand *errand, json_object *done)
{
    json_set_flag(counsel->run->state, "configurations_proposed", !counsel_was_cut_off(done));
    json_each (entry, json_member(done, "configurations")) {
        log_info("the model proposes the configuration %s", json_text(entry, "name"));
        json_set_text(entry, "tier", "model");
        run_add_world(counsel->run, entry);
    }
}

/* Those that the free ranking did not fill, once each of its own has been built or has failed. */
static int64_t configurations_left(const Run *run)
{
    int64_t left = json_integer(run->order, "config.max") + 1;
    each_of (World, world, run->worlds) {
        if (!world->build && !json_member(world->entry, "failure"))
            return 0;
        left -= world->build != NULL;
    }
    return json_count(json_member(run->order, "config.slugs")) || json_flag(run->state, "configurations_proposed")
               ? 0
               : left;
}

void gaps_advance(Counsel *counsel)
{
    Run *run = counsel->run;
    if (!counsel->is_off)
        commission_named(run);
    if (counsel->offer && counsel_may_ask(counsel) && !counsel_count(counsel, "choose", NULL)) {
        const World *world = run_world(run, json_text(counsel->offer, "configuration"));
        json_object *request = counsel_request(counsel, "choose", world, "the targets");
        json_share(request, counsel->offer, "candidates", "count", NULL);
        counsel_send(counsel, request, NULL, take_choice);
    }
    if (configurations_left(run) > 0 && counsel_may_ask(counsel) && !counsel_count(counsel, "configure", NULL)) {
        json_object *request = counsel_request(counsel, "configure", run->worlds->pdata[0], "the configurations");
        json_set_integer(request, "count", configurations_left(run));
        each_of (World, world, run->worlds)
            json_share(json_append_map(json_list(request, "existing")), world->entry, "args", "failure", NULL);
        counsel_send(counsel, request, NULL, take_configurations);
    }
}
