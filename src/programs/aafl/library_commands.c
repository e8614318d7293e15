/* aafl build, analyze, bootstrap and seeds: the first stages of an arena, one at a time. */
#include <stdio.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "harness/arena/arena_run.h"
#include "harness/arena/target_queue.h"
#include "harness/library/source_tree.h"
#include "harness/records/arena_spec.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/library_options.h"
#include "report/text/status_text.h"

enum part_shown { SHOW_BUILD = 1, SHOW_CONFIGURATIONS = 2, SHOW_CANDIDATES = 4, SHOW_SEEDS = 8 };

static void print_list(json_object *build, const char *title, const char *key)
{
    g_autoptr(GString) line = g_string_new(NULL);
    json_each (item, json_member(build, key))
        g_string_append_printf(line, " %s", tree_short_path(build, json_object_get_string(item)));
    if (line->len)
        print_line("  %-9s%s", title, line->str);
}

static void describe_build(const BuildConfig *config, json_object *answer, bool prints)
{
    json_object *build = config->build;
    json_share(answer, build, "directory", "archives", "flags", "libs", "missing_packages", NULL);
    json_share(answer, config->api->json, "includes", NULL);
    json_share(answer, json_member(build, "way"), "system", NULL);
    json_set_integer(answer, "branches", (int64_t)json_count(json_member(build, "branch_nodes")));
    json_set_integer(answer, "public_functions", config->api->functions->len);
    json_set_texts(answer, "own_harnesses", NULL);
    json_each (own, json_member(build, "own_harnesses"))
        json_append_text(json_member(answer, "own_harnesses"), tree_short_path(build, json_text(own, "path")));
    if (!prints)
        return;
    print_line("Built with %s in %s: %d branches, %u public functions", json_text(answer, "system"),
               json_text(build, "directory"), (int)json_integer(answer, "branches"), config->api->functions->len);
    print_list(build, "archives", "archives");
    print_list(build, "headers", "includes");
    print_list(build, "libraries", "libs");
    json_each (path, json_member(answer, "own_harnesses"))
        print_line("  harness   %s", json_object_get_string(path));
}

static void describe_configurations(const BuildConfig *config, json_object *answer, bool prints)
{
    json_share(answer, config->build, "configurations", NULL);
    if (prints)
        print_line("Other configurations: %zu", json_count(json_member(answer, "configurations")));
    json_each (configuration, prints ? json_member(answer, "configurations") : NULL)
        print_line("  %-36s %s", json_text(configuration, "slug"),
                   json_object_get_string(json_object_array_get_idx(json_member(configuration, "args"), 0)));
}

/* No harness has run, so the library's own are taken to cover whatever they name. */
static GPtrArray *own_calls_of(const BuildConfig *config, char **covered)
{
    GPtrArray *calls = g_ptr_array_new();
    g_autofree bool *reached = g_new0(bool, json_count(config->api->nodes) + 1);
    json_each (own, json_member(config->build, "own_harnesses"))
        json_each (id, json_member(json_member(config->api->json, "usages"), json_text(own, "path")))
            list_include(calls, api_function(config->api, json_object_get_string(id)));
    each_of (Function, function, calls)
        for (guint i = 0; i < function->reached->len; i++)
            reached[g_array_index(function->reached, int, i)] = true;
    *covered = g_strnfill(json_count(json_member(config->build, "branch_nodes")), '0');
    json_each (node, json_member(config->build, "branch_nodes"))
        (*covered)[node_index] = json_object_get_int(node) >= 0 && reached[json_object_get_int(node)] ? '1' : '0';
    return calls;
}

static bool describe_candidates(json_object *spec, const BuildConfig *config, json_object *answer, bool prints,
                                GError **error)
{
    g_autofree char *own_covered = NULL;
    g_autoptr(GPtrArray) own_calls = own_calls_of(config, &own_covered);
    StrategyInput input = {
        .api = config->api, .build = config->build, .own_covered = own_covered, .own_calls = own_calls};
    json_each (name, json_member(spec, "functions"))
        if (!json_integer(spec, "config.max") &&
            !targets_find_function(config->api, json_object_get_string(name), error))
            return false;
    json_each (name, json_member(spec, "strategies")) {
        const Strategy *strategy = strategy_named(json_object_get_string(name));
        json_object *targets = strategy_choose(strategy, &input, json_integer(spec, "target_count"));
        json_object_object_add(json_map(answer, "candidates"), strategy->name, targets);
        if (prints)
            print_line("%s:%s", strategy->name,
                       json_count(targets)            ? ""
                       : strategy == &config_strategy ? " chooses once another configuration is built"
                                                      : " no candidate");
        json_each (target, prints ? targets : NULL)
            print_line("  %-40s %s", json_text(target, "target"), json_text(target, "why"));
    }
    return true;
}

static void describe_seeds(const BuildConfig *config, json_object *answer, bool prints)
{
    g_autofree char *seeds = path_join(json_text(config->build, "directory"), "seeds");
    g_autofree char *dictionary = path_join(json_text(config->build, "directory"), "dictionary");
    json_share(answer, config->build, "seeds", "words", NULL);
    json_set_text(answer, "seed_directory", seeds);
    json_set_text(answer, "dictionary", dictionary);
    if (prints) {
        print_line("%d seeds are in %s", (int)json_integer(answer, "seeds"), seeds);
        print_line("%d words are in %s", (int)json_integer(answer, "words"), dictionary);
    }
}

static bool run_step(char **argv, const char *summary, int shown, GError **error)
{
    g_auto(Options) options = {0};
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_SWITCH("json", 0, &as_json, "print one JSON object"), G_OPTION_ENTRY_NULL};
    g_autoptr(json_object) spec = library_options_parse(&options, summary, entries, argv, error);
    g_autoptr(json_object) request = spec ? arena_spec_request(spec, "prepare") : NULL, done = NULL;
    if (!request || !job_run(request, NULL, NULL, &done, error))
        return false;
    g_autoptr(json_object) answer = json_object_new_object();
    g_autoptr(BuildConfig) config = build_config_from_json(NULL);
    if (!done)
        return fail(error, "the build was interrupted");
    if (!build_config_take(config, spec, json_text(done, "directory"), error))
        return false;

    if (shown & SHOW_BUILD)
        describe_build(config, answer, !as_json);
    if (shown & SHOW_SEEDS)
        describe_seeds(config, answer, !as_json);
    if (shown & SHOW_CONFIGURATIONS)
        describe_configurations(config, answer, !as_json);
    if (shown & SHOW_CANDIDATES && !describe_candidates(spec, config, answer, !as_json, error))
        return false;
    g_autofree char *text = as_json ? report_status_json(answer) : NULL;
    return !text || fputs(text, stdout) >= 0 || fail_errno(error, "cannot print the answer");
}

bool command_build(char **argv, GError **error)
{
    return run_step(argv, "Fetches a library, and builds it with sanitizers and coverage.", SHOW_BUILD, error);
}

bool command_analyze(char **argv, GError **error)
{
    return run_step(argv, "Shows the targets that each strategy would choose first.", SHOW_CANDIDATES, error);
}

bool command_bootstrap(char **argv, GError **error)
{
    return run_step(argv, "Builds a library, and shows its other configurations and the strategies' targets.",
                    SHOW_BUILD | SHOW_SEEDS | SHOW_CONFIGURATIONS | SHOW_CANDIDATES, error);
}

bool command_seeds(char **argv, GError **error)
{
    return run_step(argv, "Collects seeds and a dictionary from a library's tree.", SHOW_SEEDS, error);
}
