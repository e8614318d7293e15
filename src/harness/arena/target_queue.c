#include "harness/arena/target_queue.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/api/inferred_rules.h"
#include "harness/arena/harness_designs.h"
#include "harness/codegen/harness_design.h"
#include "harness/library/branch_coverage.h"
#include "harness/plain/main_jobs.h"

#define NAMED "functions"
#define LEAST_GAIN 2 /* branches within a target's reach that are still uncovered */
#define LONGEST_NAME 80
#define LEAST_PLAIN_SHARE 0.03 /* of what the other plain harnesses cover */

json_object *targets_configurations(json_object *spec, json_object *base, GError **error)
{
    g_autoptr(json_object) wanted = json_object_new_array();
    json_object *known = json_member(base, "configurations");
    json_each (item, json_member(spec, "config.slugs")) {
        const char *text = json_object_get_string(item);
        json_object *match = NULL, *entry = json_append_map(wanted);
        g_autoptr(GStrvBuilder) names = g_strv_builder_new();
        json_each (configuration, known) {
            add_words(names, json_text(configuration, "slug"));
            for (char **key = WORDS("slug", "name"); *key; key++)
                match = g_ascii_strcasecmp(json_text(configuration, *key), text) == 0 ? configuration : match;
        }
        g_auto(GStrv) slugs = g_strv_builder_end(names), options = NULL;
        if (!match && !(text_matches(text, "^-|=") && g_shell_parse_argv(text, NULL, &options, NULL))) {
            fail_usage(error, "config lists \"%.80s\", which is no option of the build%s%s; aafl bootstrap lists them",
                       text, slugs[0] ? "; the nearest is " : "",
                       slugs[0] ? text_nearest(text, (const char *const *)slugs) : "");
            return NULL;
        }
        g_autofree char *lower = g_ascii_strdown(text, LONGEST_NAME), *slug = text_slug(lower);
        json_set_text(entry, "name", match ? json_text(match, "slug") : slug);
        json_set_texts(entry, "args", options);
        if (match)
            json_share(entry, match, "args", NULL);
    }
    json_each (configuration, json_count(wanted) ? NULL : known) {
        if (json_count(wanted) < (size_t)json_integer(spec, "config.max")) {
            json_object *entry = json_append_map(wanted);
            json_set_text(entry, "name", json_text(configuration, "slug"));
            json_share(entry, configuration, "args", NULL);
        }
    }
    return g_steal_pointer(&wanted);
}

const Function *targets_find_function(const Api *api, const char *name, GError **error)
{
    const Function *best = NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *ending = g_strconcat("::", name, NULL);
    each_of (Function, function, api->functions) {
        add_words(names, function->name);
        if ((g_str_equal(function->name, name) || g_str_has_suffix(function->name, ending)) &&
            (!best || best->unusable || (!function->unusable && function->reach > best->reach)))
            best = function;
    }
    g_auto(GStrv) all = g_strv_builder_end(names);
    if (!best)
        fail_usage(error, "functions names %.80s, which no public header declares; the nearest is %s", name,
                   text_nearest(name, (const char *const *)all));
    return best;
}

static bool has_name(const Run *run, const char *name)
{
    each_of (Harness, harness, run->harnesses)
        if (g_ascii_strcasecmp(harness->name, name) == 0)
            return true;
    return false;
}

Harness *targets_add_harness(Run *run, const BuildConfig *config, const char *stem, const char *ending)
{
    bool is_default = config == run->configs->pdata[0];
    g_autofree char *whole =
        g_strdup_printf("%.*s%s%s", LONGEST_NAME, stem, is_default ? "" : "_", is_default ? "" : config->name);
    g_autofree char *plain = g_regex_replace_literal(text_regex("\\W+"), whole, -1, 0, "_", 0, NULL);
    g_autofree char *name = g_strconcat(plain, ending, NULL);
    for (int number = 2; has_name(run, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s_%d%s", plain, number, ending);
    }
    Harness *harness = harness_from_json(NULL);
    g_ptr_array_add(run->harnesses, harness);
    record_set_text(&harness->name, name);
    record_set_text(&harness->configuration, config->name);

    return harness;
}

Harness *targets_add_function(Run *run, const BuildConfig *config, const Function *function, enum harness_origin origin,
                              const char *strategy, const char *why)
{
    Harness *harness =
        targets_add_harness(run, config, function->label, origin == BY_LLM ? "_model_fuzzer" : "_fuzzer");
    harness->origin = origin;
    harness->target_id = g_strdup(function->id);
    harness->target = g_strdup(function->name);
    harness->strategy = g_strdup(strategy);
    harness->why = g_strdup(why);
    return harness;
}

static bool has_named(const Run *run, const BuildConfig *config, const char *name)
{
    each_of (Harness, harness, run->harnesses)
        if (harness_is_in(harness, config) && g_strcmp0(harness->named, name) == 0)
            return true;
    return false;
}

static bool has_source(const Run *run, const BuildConfig *config, const char *path)
{
    each_of (Harness, harness, run->harnesses)
        if (harness_is_in(harness, config) && g_strcmp0(harness->source, path) == 0)
            return true;
    return false;
}

static Harness *add_plain(Run *run, const BuildConfig *config, const Function *reader, const char *strategy,
                          const char *why)
{
    Harness *harness = targets_add_harness(run, config, reader->label, "_plain_fuzzer");
    harness->is_plain = true;
    harness->target_id = g_strdup(reader->id);
    harness->target = g_strdup(reader->name);
    harness->strategy = g_strdup(strategy);
    harness->why = g_strdup(why);
    return harness;
}

/* Only the plain harnesses, or only the explorers that no name in the arena file asked for. */
static void add_earlier(Run *run, const BuildConfig *config, const char *strategy, bool plain)
{
    static const char why[] = "an earlier run has kept it";
    g_autoptr(json_object) designs = harness_designs_of_earlier_run(run, config);
    json_object_object_foreach (designs, name, design) {
        if (json_flag(design, "plain") != plain || json_text(design, "named") || has_name(run, name))
            continue;
        const Function *target = api_function(config->api, json_text(design, "target_id"));
        Harness *harness = plain ? add_plain(run, config, target, strategy, why)
                                 : targets_add_function(run, config, target, BY_GENERATOR, strategy, why);
        record_set_text(&harness->name, name);
        harness->steps = json_object_get(json_member(design, "steps"));
        run_save_harness(run, harness);
    }
}

static void add_main_jobs(Run *run, const BuildConfig *config)
{
    const char *strategy = NULL;
    json_each (name, config == run->configs->pdata[0] ? json_member(run->spec, "strategies") : NULL)
        if (!strategy && strategy_named(json_object_get_string(name))->wants_main_jobs)
            strategy = json_object_get_string(name);
    if (!strategy)
        return;
    add_earlier(run, config, strategy, true);
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    each_of (Harness, harness, run->harnesses)
        if (harness->is_plain)
            list_include(known, api_function(config->api, harness->target_id));
    g_autoptr(json_object) jobs = main_jobs_choose(config->api, known);
    json_each (job, jobs)
        run_save_harness(run, add_plain(run, config, api_function(config->api, json_text(job, "target_id")), strategy,
                                        json_text(job, "why")));
    add_earlier(run, config, strategy, false);
}

bool targets_add_given(Run *run, BuildConfig *config, GError **error)
{
    json_each (item, json_member(run->spec, NAMED)) {
        const char *name = json_object_get_string(item);
        g_autoptr(GError) absence = NULL;
        const Function *function = targets_find_function(config->api, name, &absence);
        /* It may exist only in another configuration. */
        if (!function && !json_integer(run->spec, "config.max"))
            return fail_usage(error, "%s", absence->message);
        if (has_named(run, config, name))
            continue;
        Harness *harness = targets_add_harness(run, config, function ? function->label : name, "_fuzzer");
        record_set_text(&harness->named, name);
        record_set_text(&harness->target_id, function ? function->id : NULL);
        record_set_text(&harness->target, function ? function->name : name);
        record_set_text(&harness->strategy, NAMED);
        record_set_text(&harness->why, "the arena names it");
        if (!function || function->unusable)
            run_set_state(run, harness, HARNESS_SKIPPED, function ? function->unusable : absence->message);
        run_save_harness(run, harness);
    }
    json_each (own, json_member(config->build, "own_harnesses")) {
        if (has_source(run, config, json_text(own, "path")))
            continue;
        g_autofree char *stem = text_capture(json_text(own, "path"), "([^/]+)\\.\\w+$");
        Harness *harness = targets_add_harness(run, config, stem, "");
        harness_set_own(harness, own);
        run_save_harness(run, harness);
    }
    add_main_jobs(run, config);
    return true;
}

static void add_pass(GPtrArray *passes, BuildConfig *config, const Strategy *strategy)
{
    g_ptr_array_add(passes, g_memdup2(&(StrategyPass){strategy, config}, sizeof(StrategyPass)));
}

void targets_list_passes(const Run *run, BuildConfig *config, GPtrArray *passes)
{
    bool is_default = config == run->configs->pdata[0];
    if (is_default && json_flag(run->spec, "config.skip_base"))
        return;
    if (!is_default)
        add_pass(passes, config, &config_strategy);
    /* Strategies that wait for the library's own harnesses go last. */
    for (int waits = 0; waits < 2; waits++) {
        json_each (name, json_member(run->spec, "strategies")) {
            const Strategy *strategy = strategy_named(json_object_get_string(name));
            if (strategy != &config_strategy && strategy->needs_own_harnesses == waits)
                add_pass(passes, config, strategy);
        }
    }
}

void targets_queue_strategies(Run *run, BuildConfig *config)
{
    targets_list_passes(run, config, run->pending);
}

/* One that a strategy chose, and that has its calls. Those for the arena's `functions` stand beside these. */
static bool is_shared_explorer(const Harness *harness, const BuildConfig *config)
{
    return harness_is_in(harness, config) && harness_is_explorer(harness) && !harness->named && harness->opening &&
           !harness_is(harness, HARNESS_REJECTED);
}

/* Of two calls that exclude each other an explorer keeps one, and the other needs an explorer of its own. */
static bool explorer_calls(const Harness *explorer, const BuildConfig *config, const char *id)
{
    const Function *function = api_function(config->api, id);
    return function && json_has_text(explorer->table, id) &&
           !rule_value(config->api, explorer->learnt, (Rule){function, NULL, RULE_DROPPED});
}

/* Adds the Functions that they call. */
static void list_explored(const Run *run, const BuildConfig *config, GPtrArray *functions)
{
    each_of (Harness, harness, run->harnesses)
        json_each (id, is_shared_explorer(harness, config) ? harness->table : NULL)
            if (explorer_calls(harness, config, json_object_get_string(id)))
                list_include(functions, api_function(config->api, json_object_get_string(id)));
}

json_object *targets_rank(const Run *run, const StrategyPass *pass, const char *covered, GPtrArray *candidates,
                          guint count)
{
    BuildConfig *config = pass->config, *base = run->configs->pdata[0];
    g_autofree char *own_covered = run_covered(run, config, true, NULL);
    g_autoptr(GPtrArray) own_calls = g_ptr_array_new(), targeted = g_ptr_array_new();
    each_of (Harness, harness, run->harnesses) {
        json_each (id, harness_is_in(harness, config) && harness_is_own(harness) ? harness->table : NULL)
            list_include(own_calls, api_function(config->api, json_object_get_string(id)));
        if (harness_is_in(harness, config) && harness_is_explorer(harness))
            list_include(targeted, api_function(config->api, harness->target_id));
    }
    list_explored(run, config, targeted);
    StrategyInput input = {config->api, config->build, config == base ? NULL : base->api,
                           base->build, covered,       own_covered,
                           own_calls,   targeted,      candidates};
    return strategy_choose(pass->strategy, &input, count);
}

static void choose_targets(Run *run, const StrategyPass *pass)
{
    const BuildConfig *config = pass->config;
    g_autofree char *covered = run_covered(run, config, false, NULL);
    g_autoptr(json_object) targets = targets_rank(run, pass, covered, NULL, json_integer(run->spec, "target_count"));
    if (json_count(targets) > 0 || !covered)
        log_info("%s chose %zu target%s", pass->strategy->name, json_count(targets),
                 plural((gint64)json_count(targets)));
    json_each (target, targets) {
        const Function *function = api_function(config->api, json_text(target, "target_id"));
        run_save_harness(run, targets_add_function(run, config, function, BY_GENERATOR, pass->strategy->name,
                                                   json_text(target, "why")));
    }
}

void targets_advance(Run *run)
{
    while (run->pending->len > 0) {
        const StrategyPass *pass = run->pending->pdata[0];
        g_autoptr(json_object) active = json_object_new_array();
        bool own_are_queued = false;
        each_of (Harness, harness, run->harnesses) {
            if (harness_is(harness, HARNESS_QUEUED) && harness_is_explorer(harness) && !harness->named)
                json_include_text(active, harness->strategy);
            own_are_queued |=
                harness_is(harness, HARNESS_QUEUED) && harness_is_own(harness) && harness_is_in(harness, pass->config);
        }
        if (json_count(active) >= (size_t)json_integer(run->spec, "concurrency.max_strategies") ||
            (pass->strategy->needs_own_harnesses && own_are_queued))
            return;
        choose_targets(run, pass);
        g_ptr_array_remove_index(run->pending, 0);
    }
}

/* A library has one explorer, unless its functions are too many for one table. */
static bool needs_own_explorer(Run *run, Harness *harness, const BuildConfig *config)
{
    each_of (Harness, other, run->harnesses) {
        if (!is_shared_explorer(other, config))
            continue;
        /* If that one is rejected, this one takes its place. */
        if (harness_is(other, HARNESS_QUEUED))
            return false;
        if (explorer_calls(other, config, harness->target_id)) {
            g_autofree char *reason = g_strdup_printf("the explorer %s calls it", other->name);
            run_set_state(run, harness, HARNESS_SKIPPED, reason);
            return false;
        }
    }
    return true;
}

bool targets_design(Run *run, Harness *harness)
{
    const BuildConfig *config = run_config(run, harness->configuration);
    const Function *target = api_function(config->api, harness->target_id);
    if (!harness_is_explorer(harness) || harness->opening || !target)
        return true;
    g_autoptr(json_object) designs = harness_designs_of_earlier_run(run, config);
    json_object *earlier = json_member(designs, harness->name);
    if (g_strcmp0(json_text(earlier, "target_id"), target->id) == 0) {
        harness_design_inherit(harness, config->api, earlier);
        return true;
    }
    if (!harness->named && !needs_own_explorer(run, harness, config))
        return false;
    g_autoptr(GPtrArray) explored = g_ptr_array_new();
    if (!harness->named)
        list_explored(run, config, explored);
    g_autofree char *covered = run_covered(run, config, false, NULL);
    g_autofree double *wanted = coverage_missed_by_node(config->build, covered);
    bool is_for_itself = explored->len > 0 && g_strcmp0(harness->strategy, api_sequencing_strategy.name) != 0;
    if (covered && is_for_itself && function_weight(target, wanted) < LEAST_GAIN) {
        run_set_state(run, harness, HARNESS_SKIPPED, "by its turn, other harnesses covered what it reaches");
        return false;
    }
    /* A function without branches is still worth entering. */
    g_autofree char *entered = run_entered(run, config);
    json_each (node, json_member(config->build, "function_nodes"))
        if (json_object_get_int(node) >= 0 && entered[json_object_get_int(node)] == '0')
            wanted[json_object_get_int(node)] = MAX(wanted[json_object_get_int(node)], 1);
    design_choose(config->api, target, wanted, explored, harness);
    return true;
}

/* A finding's input suits no other harness, so the bundle needs this one. */
static bool has_finding(const Run *run, const Harness *harness)
{
    each_of (ArenaFinding, finding, run->findings)
        if (arena_finding_is_open(finding) && g_strcmp0(finding->harness, harness->name) == 0)
            return true;
    return false;
}

/* An explorer may cover a main job too, but far more slowly than the plain harness that a maintainer would commit. */
static bool has_job_of_its_own(const Run *run, const Harness *harness)
{
    g_autofree char *others = NULL;
    each_of (Harness, other, run->harnesses)
        if (other != harness && other->is_plain && harness_is(other, HARNESS_ADMITTED))
            coverage_unite(&others, other->hits);
    return (double)coverage_beyond(harness->hits, others) > LEAST_PLAIN_SHARE * (double)coverage_count(others);
}

/* NULL if the bundle can do without it. */
static const char *need_for(const Run *run, const Harness *harness)
{
    g_autofree char *others = run_covered(run, run_config(run, harness->configuration), false, harness);
    return has_finding(run, harness) ? "it has a finding"
           : !others || coverage_beyond(harness->hits, others) > 0
               ? "the other harnesses no longer cover all its branches"
           : harness->is_plain && has_job_of_its_own(run, harness) ? "no other plain harness does its job"
                                                                   : NULL;
}

/* The harness that made a pruned one needless may since have been rejected, or have lost a call. */
static void readmit_needed(Run *run)
{
    each_of (Harness, harness, run->harnesses) {
        const char *need = harness_is(harness, HARNESS_PRUNED) ? need_for(run, harness) : NULL;
        if (need)
            run_set_state(run, harness, HARNESS_ADMITTED, need);
    }
}

void targets_prune(Run *run, const GPtrArray *busy, int least_slices, int64_t room)
{
    readmit_needed(run);
    int64_t admitted = 0;
    each_of (Harness, harness, run->harnesses)
        admitted += harness_is(harness, HARNESS_ADMITTED) && !harness_is_own(harness);
    for (; admitted > room; admitted--) {
        Harness *weakest = NULL;
        each_of (Harness, harness, run->harnesses) {
            if (!harness_is(harness, HARNESS_ADMITTED) || harness_is_own(harness) || harness->named ||
                list_has(busy, harness) || harness->slices < least_slices || !harness->hits || need_for(run, harness))
                continue;
            if (!weakest || coverage_count(harness->hits) < coverage_count(weakest->hits))
                weakest = harness;
        }
        if (!weakest)
            return;
        run_set_state(run, weakest, HARNESS_PRUNED, "the other harnesses cover all its branches");
    }
}
