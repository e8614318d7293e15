#include "harness/arena/run_summary.h"

#include "common/base/files.h"
#include "findings/finding.h"
#include "harness/arena/run_contract.h"
#include "harness/library/branch_coverage.h"
#include "harness/library/source_tree.h"
#include "harness/reproducer/reproducer_file.h"

static void set_rounded(json_object *object, const char *key, double value)
{
    g_autofree char *text = g_strdup_printf("%.1f", value);
    json_object_object_add(object, key, json_object_new_double_s(value, text));
}

static void add_coverage(const Run *run, const BuildConfig *config, json_object *into)
{
    g_autofree char *covered = run_covered(run, config, false, NULL), *own = run_covered(run, config, true, NULL);
    size_t total = json_count(json_member(config->build, "branch_nodes"));
    json_object *coverage = json_map(into, "coverage");
    json_set_integer(coverage, "branches", (int64_t)total);
    json_set_integer(coverage, "covered", (int64_t)coverage_count(covered));
    set_rounded(coverage, "percent", 100.0 * (double)coverage_count(covered) / (double)total);
    json_set_integer(coverage, "covered_by_own", (int64_t)coverage_count(own));
    json_set_integer(coverage, "gained_over_own", (int64_t)coverage_beyond(covered, own));
    json_set_integer(coverage, "only_by_own", (int64_t)coverage_beyond(own, covered));
    if (config->totals)
        json_share(coverage, config->totals, "lines", "covered_lines", "regions", "covered_regions", NULL);
    json_object *published = json_member(config->build, "snapshot");
    if (published)
        json_list(coverage, "new_functions");
    g_autofree double *all = coverage_missed_by_node(config->build, NULL),
                      *missed = coverage_missed_by_node(config->build, covered);
    g_autofree double *missed_by_own = coverage_missed_by_node(config->build, own);
    g_autofree char *entered = run_entered(run, config), *counted = g_strnfill(json_count(config->api->nodes), '0');
    json_each (node, json_member(config->build, "function_nodes"))
        if (json_object_get_int(node) >= 0)
            counted[json_object_get_int(node)] = '1';
    json_list(into, "functions");
    json_each (node, config->api->nodes) {
        if (counted[node_index] != '1')
            continue;
        json_object *function = json_append_map(json_member(into, "functions"));
        json_share(function, node, "name", NULL);
        json_set_text(function, "file", tree_short_path(config->build, json_text(node, "file")));
        json_set_integer(function, "line", json_integer(node, "first"));
        json_set_flag(function, "entered", entered[node_index] == '1');
        json_set_integer(function, "branches", (int64_t)all[node_index]);
        json_set_integer(function, "covered", (int64_t)(all[node_index] - missed[node_index]));
        json_set_integer(function, "covered_by_own", (int64_t)(all[node_index] - missed_by_own[node_index]));
        json_object *percent = json_member(published, json_text(node, "name"));
        if (percent)
            json_object_object_add(function, "published_percent", json_object_get(percent));
        if (percent && json_object_get_double(percent) == 0 && entered[node_index] == '1')
            json_append_text(json_member(coverage, "new_functions"), json_text(node, "name"));
    }
}

static const char *const tier_names[HARNESS_ORIGINS] = {
    [BY_GENERATOR] = "free", [BY_LLM] = "model", [BY_LIBRARY] = "library"};

static void set_money(json_object *object, double usd)
{
    g_autofree char *text = g_strdup_printf("%.6f", usd);
    json_object_object_add(object, "cost_usd", json_object_new_double_s(usd, text));
}

static char *why_unfinished(const Run *run, const Harness *harness)
{
    const char *trouble = json_text(run->state, "model_trouble");
    return harness_is_by_llm(harness) ? g_strjoin(": ", "the run ended before the model was done", trouble, NULL)
                                      : g_strdup("the run ended before its turn");
}

static void add_harness(const Run *run, Harness *harness, json_object *summary)
{
    const BuildConfig *config = run_config(run, harness->configuration);
    json_object *entry = json_append_map(json_member(summary, "harnesses"));
    g_autofree char *others = run_covered(run, config, harness_is_own(harness), harness);
    json_set_text(entry, "name", harness->name);
    json_set_text(entry, "configuration", harness->configuration);
    json_set_text(entry, "strategy", harness->strategy);
    json_set_text(entry, "target", harness->target);
    json_set_text(entry, "why", harness->why);
    json_set_text(entry, "state", harness_state_names[harness->state]);
    json_set_text(entry, "reason", harness->reason);
    json_set_text(entry, "source", harness->source);
    json_set_text(entry, "origin", harness_is_own(harness) ? "library" : "generated");
    json_set_text(entry, "tier", tier_names[harness->origin]);
    json_set_text(entry, "style", harness->is_plain ? "plain" : harness_is_explorer(harness) ? "explorer" : NULL);
    set_money(entry, harness->cost_usd);
    json_object_object_add(entry, "review", record_to_json(&review_type, harness->review));
    g_autofree char *unfinished = why_unfinished(run, harness);
    if (harness_is(harness, HARNESS_QUEUED))
        json_set_text(entry, "reason", unfinished);
    json_set_integer(entry, "branches", (int64_t)coverage_count(harness->hits));
    json_set_integer(entry, "unique_branches", (int64_t)coverage_beyond(harness->hits, others));
    json_set_integer(entry, "calls", (int64_t)json_count(harness->table));
    set_rounded(entry, "fuzz_seconds", harness->fuzz_seconds);
    json_set_integer(entry, "inputs", harness->inputs);
    json_set_integer(entry, "crashes", harness->crashes);
    json_set_integer(entry, "breaks", harness->breaks);
    json_set_integer(entry, "solutions", harness->solutions);
    json_set_integer(entry, "turns", harness->turns);
    json_object_object_foreach (record_map(&harness->left_out), id, aside) {
        json_object *left_out = id ? json_append_map(json_member(summary, "left_out")) : NULL;
        json_share(left_out, aside, "function", "calls", "reason", NULL);
    }
}

static json_object *describe_finding(const Run *run, ArenaFinding *finding)
{
    json_object *entry = json_object_new_object();
    g_autoptr(json_object) record = arena_finding_to_json(finding);
    json_share(entry, record, "id", "kind", "function", "file", "line", "stack", "harness", "configuration",
               "input_bytes", "review", "confirmed_by", "reason", "state", "hang", "count", "origins", "minimised",
               "found_at", NULL);
    each_of (Harness, harness, run->harnesses)
        if (g_strcmp0(harness->name, finding->harness) == 0)
            json_set_text(entry, "tier", tier_names[harness->origin]);
    g_autofree char *directory = arena_finding_path(finding, json_text(run->spec, "run_directory"), NULL);
    g_autofree char *input = path_join(directory, FINDING_INPUT), *report = path_join(directory, FINDING_REPORT);
    g_autofree char *replay = arena_finding_command(directory, record);
    json_set_text(entry, "input", input);
    json_set_text(entry, "report", report);
    json_set_text(entry, "replay", replay);
    g_autofree char *reproducer = reproducer_path(directory);
    json_set_text(entry, "reproducer", g_file_test(reproducer, G_FILE_TEST_EXISTS) ? reproducer : NULL);
    return entry;
}

static void add_finding(const Run *run, ArenaFinding *finding, json_object *summary)
{
    const char *list = arena_finding_is_open(finding)          ? "findings"
                       : finding->reason || finding->dismissed ? "unconfirmed_findings"
                                                               : "fixed_findings";
    json_object_array_add(json_member(summary, list), describe_finding(run, finding));
    if (!finding->dismissed)
        return;
    json_object *entry = describe_finding(run, finding);
    json_set_text(entry, "reason", finding->review ? finding->review->reason : NULL);
    json_object_array_add(json_member(summary, "dismissed_findings"), entry);
}

static bool is_called_by_llm(const Run *run, const Function *function)
{
    each_of (Harness, harness, run->harnesses)
        if (harness_is_by_llm(harness) && harness_is(harness, HARNESS_ADMITTED) &&
            json_has_text(harness->table, function->id))
            return true;
    return false;
}

json_object *summarise_run(const Run *run)
{
    json_object *summary = json_object_new_object();
    const BuildConfig *base = run->configs->pdata[0];
    json_share(summary, run->spec, "project", "run", "run_directory", NULL);
    json_share(summary, run->state, "stop_reason", NULL);
    json_set_text(summary, "failure", base->failure);
    set_rounded(summary, "duration_seconds", run_seconds(run));
    set_rounded(summary, "build_seconds", json_number(base->build, "seconds"));
    json_share(summary, json_member(base->build, "way"), "system", NULL);
    json_object_object_add(summary, "first_harness_seconds", NULL);
    if (json_member(run->state, "first_harness_seconds"))
        set_rounded(summary, "first_harness_seconds", json_number(run->state, "first_harness_seconds"));
    json_set_integer(summary, "pull_ins", json_integer(run->state, "pull_ins"));
    set_money(summary, json_number(run->state, "cost_usd"));
    json_share(summary, run->state, "model", NULL);
    for (char **key = WORDS("harnesses", "findings", "unconfirmed_findings", "dismissed_findings", "fixed_findings",
                            "left_out", "not_callable", "configurations");
         *key; key++)
        json_list(summary, *key);
    each_of (Harness, harness, run->harnesses)
        add_harness(run, harness, summary);
    each_of (ArenaFinding, finding, run->findings)
        add_finding(run, finding, summary);
    each_of (Function, function, base->api ? base->api->functions : NULL) {
        json_object *entry = function->unusable && !function->is_destructor && !is_called_by_llm(run, function)
                                 ? json_append_map(json_member(summary, "not_callable"))
                                 : NULL;
        if (entry) {
            json_set_text(entry, "function", function->name);
            json_set_text(entry, "reason", function->unusable);
        }
    }
    each_of (BuildConfig, config, run->configs) {
        json_object *entry = config == base ? summary : json_append_map(json_member(summary, "configurations"));
        if (config != base) {
            json_set_text(entry, "name", config->name);
            json_object_object_add(entry, "args", json_object_get(config->args));
            json_set_text(entry, "failure", config->failure);
            json_set_text(entry, "tier", harness_origin_names[config->origin]);
        }
        if (!config->build)
            continue;
        add_coverage(run, config, entry);
        json_object_object_add(entry, "restrictions", summarise_restrictions(run, config));
        json_object_object_add(entry, "contract", summarise_contract(run, config));
    }
    json_object_object_add(summary, "timeline", json_object_get(json_list(run->state, "timeline")));
    return summary;
}
