#include "programs/aafl/findings_place.h"

#include <math.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_instance.h"
#include "campaign/setup/plan_builder.h"
#include "campaign/triage/triage_backlog.h"
#include "campaign/triage/triage_target.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "db/store_secrets.h"
#include "findings/finding_folder.h"
#include "findings/findings_summary.h"
#include "harness/records/arena_finding.h"
#include "programs/aafl/arena_replay.h"
#include "programs/aafl/solve_options.h"
#include "report/data/crash_list.h"

struct FindingsKind {
    /* The folder of findings, if the directory is of this kind; else NULL. */
    char *(*locate)(const char *directory);
    bool (*replay)(const FindingsPlace *place, const char *id, const Options *options, GError **error);
    char *(*command)(const FindingsPlace *place, const Finding *finding);
    unsigned (*count_failures)(const GPtrArray *findings);
    bool has_fuzzers;
};

static char *if_directory(char *path)
{
    g_autofree char *owned = path;
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&owned) : NULL;
}

/* A campaign that plain afl-fuzz ran has no folder yet. */
static char *locate_in_campaign(const char *directory)
{
    g_auto(GStrv) instances = afl_instances(directory);
    return instances[0] ? path_join(directory, FINDINGS_FOLDER) : NULL;
}

static char *locate_in_solve(const char *directory)
{
    return if_directory(path_join(directory, SOLVE_FINDINGS_FOLDER));
}

/* The folder may have been copied away from its campaign. */
static char *locate_by_target(const char *directory)
{
    g_autofree char *below = path_join(directory, FINDINGS_FOLDER);
    g_autoptr(json_object) own = triage_target_load(directory), inner = triage_target_load(below);
    return own ? g_strdup(directory) : inner ? g_steal_pointer(&below) : NULL;
}

/* A run's directory, the --out that holds its report, or a bundle. */
static char *locate_in_arena(const char *directory)
{
    g_autofree char *path = path_join(directory, "report.json"), *origin = path_join(directory, "origin");
    g_autoptr(json_object) report = json_load_if_it_has(path, "run_directory");
    const char *run = g_file_test(origin, G_FILE_TEST_IS_REGULAR) ? directory : json_text(report, "run_directory");
    if (run && g_file_test(run, G_FILE_TEST_IS_DIR))
        return path_join(run, FINDINGS_FOLDER);
    char *bundled = if_directory(path_join(directory, "bundle", FINDINGS_FOLDER));
    return bundled ? bundled : if_directory(path_join(directory, FINDINGS_FOLDER));
}

/* afl-fuzz's own files name the target of a campaign that has had no finding yet. */
static json_object *record_of_fuzzer(const FindingsPlace *place, const Options *options)
{
    g_auto(GStrv) instances = afl_instances(place->output);
    if (!afl_file_exists(instances[0], "cmdline") && !afl_file_exists(instances[0], "fuzzer_setup"))
        return NULL;
    ArenaCampaign request = *options->campaign;
    request.target = options->target;
    g_autoptr(Plan) plan = plan_attach(&request, options->settings, NULL);
    return plan ? triage_target_of_plan(plan) : NULL;
}

static Target *choose_target(const FindingsPlace *place, const json_object *stored, const Options *options,
                             GError **error)
{
    g_auto(GStrv) env = options_target_environment(options);
    if (stored)
        return triage_target_open(stored, options->target, env, error);
    if (options->target)
        return target_new(options->target, env, NULL, NULL, error);
    fail_usage(error, "%s does not say what its target is; end the command with -- TARGET [ARG|@@]...",
               place->output ? place->output : place->folder);
    return NULL;
}

static json_object *stored_target(const FindingsPlace *place, const Options *options)
{
    json_object *stored = triage_target_load(place->folder);
    return stored || !place->output ? stored : record_of_fuzzer(place, options);
}

Target *findings_place_target(const FindingsPlace *place, const Options *options, GError **error)
{
    g_autoptr(json_object) stored = stored_target(place, options);
    return choose_target(place, stored, options, error);
}

static bool replay_on_target(const FindingsPlace *place, const char *id, const Options *options, GError **error)
{
    g_autoptr(json_object) stored = stored_target(place, options);
    g_autoptr(Target) target = choose_target(place, stored, options, error);
    if (!target || !secrets_check_isolation(options->settings, error))
        return false;
    log_info("replaying on %s", target->program);
    json_object *record = triage_target_record(target, NULL);
    if (stored)
        json_share(record, stored, "hang_seconds", "memory_bytes", "sample", NULL);
    g_autoptr(TriageBacklog) backlog = triage_backlog_new(place->folder, id ? NULL : place->output, target, record);
    triage_backlog_add_replay(backlog, id);
    return triage_backlog_finish(backlog, INFINITY, NULL, NULL, error);
}

static char *command_of_target(const FindingsPlace *place, const Finding *finding)
{
    g_autoptr(json_object) record = triage_target_load(place->folder);
    g_autofree char *input = finding_path(finding, FINDING_INPUT);
    return record ? crash_replay_command(record, input) : NULL;
}

static bool replay_in_arena(const FindingsPlace *place, const char *id, const Options *options, GError **error)
{
    return arena_replay(place->folder, id, options, error);
}

/* A bundle has no programs. */
static char *command_in_arena(G_GNUC_UNUSED const FindingsPlace *place, const Finding *finding)
{
    g_autofree char *program = finding_path(finding, "harness");
    return g_file_test(program, G_FILE_TEST_EXISTS) ? arena_finding_command(finding->directory, finding->details)
                                                    : NULL;
}

/* As `aafl arena` counts them: also a hang, and nothing that is unconfirmed. */
static unsigned count_in_arena(const GPtrArray *findings)
{
    unsigned count = 0;
    each_of (const Finding, finding, findings)
        count += finding_is_open(finding);
    return count;
}

/* The first that fits counts. */
static const FindingsKind kinds[] = {
    {locate_in_campaign, replay_on_target, command_of_target, findings_count_failures, true},
    {locate_in_solve, replay_on_target, command_of_target, findings_count_failures, false},
    {locate_by_target, replay_on_target, command_of_target, findings_count_failures, false},
    {locate_in_arena, replay_in_arena, command_in_arena, count_in_arena, false},
};

bool findings_place_open(FindingsPlace *place, const Options *options, GError **error)
{
    const char *named = settings_text(options->settings, SETTING_AFL_OUTPUT_DIR);
    g_autofree char *directory = g_canonicalize_filename(named, NULL);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    if (!entries)
        return fail_usage(error, "%s is missing, or closed to this user; name an output directory with -o", named);
    for (place->kind = kinds; place->kind < kinds + G_N_ELEMENTS(kinds); place->kind++) {
        place->folder = place->kind->locate(directory);
        if (!place->folder)
            continue;
        place->output = place->kind->has_fuzzers ? g_steal_pointer(&directory) : NULL;
        return true;
    }
    return fail_usage(error, "%s is not the output directory of a campaign, of aafl solve or of an arena; check -o",
                      named);
}

void findings_place_clear(FindingsPlace *place)
{
    g_free(place->folder);
    g_free(place->output);
}

bool findings_place_replay(const FindingsPlace *place, const char *id, const Options *options, GError **error)
{
    return place->kind->replay(place, id, options, error);
}

char *findings_place_command(const FindingsPlace *place, const Finding *finding)
{
    return place->kind->command(place, finding);
}

unsigned findings_place_count_failures(const FindingsPlace *place, const GPtrArray *findings)
{
    return place->kind->count_failures(findings);
}
