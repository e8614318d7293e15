#include "campaign/bypass/patched_campaign.h"

#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/setup/fuzzer_seeds.h"
#include "common/base/corpus.h"
#include "common/base/files.h"
#include "common/spawn/harness_program.h"

#define MOST_SEEDS 2000 /* the rest of a large queue comes through -F */
#define GUARDS_FILE "behind.guards"
#define MOST_GUARDS_KEPT 512
#define DEFAULT_TIMEOUT_MS 1000

/*
 * The patched fuzzers get none of the user's roles, limits and paths, nor the schedules that exclude -M or our mutator
 * module.
 */
#define OPTIONS_LEFT_OUT "ioMSFVEbIcfLpCBN"

static bool names_input_file(const Plan *plan, const char *argument)
{
    return g_strcmp0(argument, afl_arguments_value(plan->options, 'f')) == 0 ||
           g_strcmp0(argument, plan->target->input_file) == 0;
}

const char *patched_campaign_obstacle(const Plan *plan)
{
    if (!plan->afl_fuzz)
        return "afl-fuzz is not installed";
    if (afl_arguments_have_any(plan->options, "nUXY"))
        return "this mode of afl-fuzz has no coverage of a program file";
    if (plan->corpus && !plan->has_coverage)
        return "the target has no symbols or no coverage; give a harness that is not stripped";
    bool named = !plan->target->input_file;
    for (char **argument = plan->target->argv + 1; *argument; argument++)
        named |= strstr(*argument, "@@") || names_input_file(plan, *argument);
    return named ? NULL : "the target opens afl-fuzz's -f file by itself, so only one fuzzer can run it";
}

static char *state_path(const char *output, const char *name)
{
    g_autofree char *state = store_state_directory_of(output);
    return path_join(state, name);
}

char *patched_campaign_output(const char *output)
{
    return state_path(output, "behind");
}

json_object *patched_guards_load(const char *output)
{
    g_autofree char *path = state_path(output, GUARDS_FILE);
    g_autoptr(json_object) records = json_load(path, NULL);
    return json_count(records) ? g_steal_pointer(&records) : json_object_new_array();
}

bool patched_guards_add(const char *output, json_object *records, GError **error)
{
    g_autoptr(json_object) earlier = patched_guards_load(output), all = json_object_new_array();
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    json_object *newest_first[] = {records, earlier};
    for (size_t i = 0; i < G_N_ELEMENTS(newest_first); i++)
        json_each (record, newest_first[i])
            if (json_text(record, "key") && json_count(all) < MOST_GUARDS_KEPT &&
                g_hash_table_add(keys, (char *)json_text(record, "key")))
                json_object_array_add(all, json_object_get(record));
    g_autofree char *path = state_path(output, GUARDS_FILE);
    return json_save(all, path, error);
}

char *patched_binaries_directory(const Plan *plan)
{
    return plan_state_path(plan, "forced");
}

static AflArguments *choose_options(const CampaignContext *context, const Plan *patched, const char *primary,
                                    GError **error)
{
    const Plan *plan = context->plan;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    afl_arguments_write(plan->options, NULL, OPTIONS_LEFT_OUT, words);
    g_autofree char *queue = g_build_filename(primary, "queue", NULL);
    g_strv_builder_addv(words, (const char *[]){"-F", queue, NULL});
    /*
     * With -t, afl-fuzz passes over a seed that hangs. An input that is too slow for the main campaign is of no use to
     * it.
     */
    AflStats stats = {0};
    afl_stats_refresh(primary, &stats);
    g_autofree char *timeout =
        g_strdup_printf("%" G_GINT64_FORMAT, stats.timeout_ms > 0 ? stats.timeout_ms : DEFAULT_TIMEOUT_MS);
    if (!afl_arguments_have_any(plan->options, "t"))
        g_strv_builder_addv(words, (const char *[]){"-t", timeout, NULL});
    const char *extension = afl_file_extension(plan->target->input_file);
    if (extension && !afl_arguments_have_any(plan->options, "e"))
        g_strv_builder_addv(words, (const char *[]){"-e", extension, NULL});
    if (!patched->cmplog && g_strcmp0(afl_arguments_value(plan->options, 'c'), "0") == 0)
        afl_arguments_write(plan->options, "c", "", words);
    g_auto(GStrv) list = g_strv_builder_end(words);
    return afl_arguments_parse(list, error);
}

static Target *choose_target(const Plan *plan, const char *program, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    for (char **argument = plan->target->argv + 1; *argument; argument++)
        g_strv_builder_add(words, names_input_file(plan, *argument) ? "@@" : *argument);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return target_new(argv, plan->target->env, plan->target->directory, NULL, error);
}

static char **choose_environment(const Plan *plan)
{
    static const char *const left_out[] = {
        "AFL_TMPDIR",         "AFL_EXIT_WHEN_DONE",    "AFL_EXIT_ON_TIME", "AFL_EXIT_ON_SEED_ISSUES",
        "AFL_BENCH_JUST_ONE", "AFL_BENCH_UNTIL_CRASH", "AFL_STATSD",       "AFL_POST_PROCESS_KEEP_ORIGINAL",
        "AFL_TRY_AFFINITY"};
    char **env = g_strdupv(plan->env);
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++)
        env = g_environ_unsetenv(env, left_out[i]);
    return env;
}

/* The user's own seeds go first, since afl-fuzz trims its copy of a seed that has a wrong checksum. */
static bool gather_seeds(const CampaignContext *context, const char *directory, GError **error)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) given = context->plan->seeds ? corpus_list(context->plan->seeds, NULL) : NULL;
    for (unsigned i = 0; given && given[i] && i < MOST_SEEDS / 2; i++)
        g_strv_builder_add(paths, given[i]);
    observer_list_inputs(context->observer, paths);
    g_auto(GStrv) files = g_strv_builder_end(paths);
    remove_tree(directory);
    if (!make_directory(directory, 0700, error))
        return false;
    for (unsigned i = 0; files[i] && i < MOST_SEEDS; i++)
        seeds_copy_one(files[i], directory, i, NULL); /* afl-fuzz may be rewriting it */
    return true;
}

Plan *patched_campaign_plan(const CampaignContext *context, const json_object *binaries, GError **error)
{
    const Plan *plan = context->plan;
    const char *program = json_text(binaries, "program") ? json_text(binaries, "program") : plan->target->program;
    const char *cmplog = json_text(binaries, "cmplog") ? json_text(binaries, "cmplog") : plan->cmplog;
    g_auto(GStrv) directories = json_texts(binaries, "library_path");
    g_autoptr(Plan) patched = g_new(Plan, 1);
    *patched = (Plan){.output = patched_campaign_output(plan->output),
                      .fuzzers = MIN(plan->cores, PATCHED_MAX_FUZZERS),
                      .afl_fuzz = g_strdup(plan->afl_fuzz),
                      .knows_afl_version = true,
                      .afl_version = plan_afl_version(plan),
                      .cmplog = g_strdup(g_strcmp0(plan->cmplog, plan->target->program) == 0 ? program : cmplog),
                      .env = choose_environment(plan),
                      .adds_fork_server = plan->corpus && program_takes_fork_server(plan->target->program),
                      .parent_output = g_strdup(plan->output),
                      .patched_libraries = g_strdup(json_text(binaries, "libraries")),
                      .library_path = directories[0] ? g_strjoinv(":", directories) : NULL};
    g_autofree char *primary = plan_instance(plan, 0);
    patched->seeds = plan_state_path(plan, "behind.seeds");
    g_autofree char *state = plan_state_path(patched, NULL);
    bool ready = (patched->options = choose_options(context, patched, primary, error)) &&
                 (patched->target = choose_target(plan, program, error)) && make_directory(state, 0700, error) &&
                 gather_seeds(context, patched->seeds, error);
    return ready ? g_steal_pointer(&patched) : NULL;
}
