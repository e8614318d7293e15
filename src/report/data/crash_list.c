#include "report/data/crash_list.h"

#include <signal.h>
#include <string.h>

#include "campaign/afl/afl_file.h"
#include "campaign/afl/afl_findings.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "db/store.h"
#include "engine/process/routes/route_table.h"
#include "engine/process/target.h"
#include "findings/finding_folder.h"
#include "report/data/source_excerpt.h"
#include "report/data/wording.h"

#define MOST_LISTED 200
#define MOST_DUMPED 6
#define MOST_EXPLAINED_FINDINGS 50

typedef struct {
    double written;
    const AflFinding *finding;
} CrashFile;

static int oldest_first(const void *first, const void *second)
{
    const CrashFile *a = first, *b = second;
    return a->written != b->written ? (a->written > b->written ? 1 : -1) : strcmp(a->finding->path, b->finding->path);
}

static bool collect(const AflFinding *finding, void *files)
{
    g_array_append_vals(files, &(CrashFile){afl_file_modified(finding->path, ""), finding}, 1);
    return true;
}

/* Where to copy a crash whose name lacks the extension that the target needs; else NULL. */
static char *copy_with_extension(const json_object *campaign, const InputPlan *plan, const char *path)
{
    if (!json_text(campaign, "extension") || json_text(campaign, "input_file") || plan->on_stdin)
        return NULL;
    g_autofree char *ending = g_strconcat(".", json_text(campaign, "extension"), NULL);
    if (g_str_has_suffix(path, ending))
        return NULL;
    if (!json_text(campaign, "output"))
        return g_strconcat(path, ending, NULL);
    g_autofree char *state = store_state_directory_of(json_text(campaign, "output"));
    return g_strconcat(state, "/replay", ending, NULL);
}

static char *replay_command(const json_object *campaign, const InputPlan *plan, const char *path)
{
    GString *command = g_string_new(NULL);
    /* Other arguments may be relative paths. */
    if (g_strv_length(plan->argv) > 1u + g_strv_contains((const char **)plan->argv, "@@")) {
        shell_append_word(g_string_append(command, "cd"), json_text(campaign, "working_directory"));
        g_string_append(command, " &&");
    }
    g_autofree char *renamed = copy_with_extension(campaign, plan, path);
    const char *copy = renamed ? renamed : json_text(campaign, "input_file");
    if (copy) {
        for (char **word = WORDS("cp", path, copy); *word; word++)
            shell_append_word(command, *word);
        g_string_append(command, " &&");
    }
    g_auto(GStrv) variables = json_texts(campaign, "loader_environment");
    g_autofree char *preload = g_strdup(g_environ_getenv(variables, "AFL_PRELOAD"));
    if (preload)
        variables = g_environ_setenv(g_environ_unsetenv(variables, "AFL_PRELOAD"), "LD_PRELOAD", preload, true);
    if (*variables)
        shell_append_word(command, "env");
    for (char **variable = variables; *variable; variable++) {
        /* A fuzzer has no use for names in a report, but a person has. */
        g_autoptr(GString) assignment = g_string_new(*variable);
        g_string_replace(assignment, "symbolize=0", "symbolize=1", 0);
        shell_append_word(command, assignment->str);
    }
    for (char **word = plan->argv; *word; word++) {
        g_autoptr(GString) argument = g_string_new(word == plan->argv ? json_text(campaign, "program") : *word);
        g_string_replace(argument, "@@", renamed ? renamed : path, 0);
        shell_append_word(command, argument->str);
    }
    if (plan->on_stdin)
        shell_append_word(g_string_append(command, " <"), path);
    return g_string_free(command, false);
}

static InputPlan plan_input(const json_object *campaign)
{
    g_auto(GStrv) argv = json_texts(campaign, "target");
    return routes_plan(json_text(campaign, "program"), argv, json_text(campaign, "input_file"), "@@");
}

char *crash_replay_command(const json_object *record, const char *path)
{
    InputPlan plan = plan_input(record);
    char *command = replay_command(record, &plan, path);
    g_strfreev(plan.argv);
    return command;
}

static void describe(json_object *crash, const CrashFile *file, bool dumps)
{
    g_autofree char *signal = afl_finding_signal(file->finding);
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc((gint64)file->written);
    g_autofree char *time = moment ? g_date_time_format_iso8601(moment) : NULL;
    json_set_text(crash, "path", file->finding->path);
    json_set_text(crash, "signal", signal);
    json_set_flag(crash, "behind_guards", strstr(file->finding->name, AFL_REPAIRED_FIELD) != NULL);
    json_set_text(crash, "found_at", time);
    g_autoptr(GBytes) input = dumps ? read_bytes(file->finding->path, TARGET_MAX_INPUT_BYTES) : NULL;
    if (input)
        json_object_object_add(crash, "dump", excerpt_input(input, NULL));
}

json_object *crashes_list(const json_object *campaign)
{
    json_object *crashes = json_object_new_array();
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(CrashFile));
    g_autoptr(AflFindings) findings = afl_findings_in_output(json_text(campaign, "output"), AFL_CRASHES);
    afl_findings_refresh(findings, collect, files);
    if (files->len == 0)
        return crashes;
    g_array_sort(files, oldest_first);
    InputPlan plan = plan_input(campaign);
    for (unsigned i = 0; i < MIN(files->len, MOST_LISTED); i++) {
        const CrashFile *file = &g_array_index(files, CrashFile, i);
        json_object *crash = json_append_map(crashes);
        g_autofree char *replay = replay_command(campaign, &plan, file->finding->path);
        describe(crash, file, i < MOST_DUMPED);
        json_set_text(crash, "replay", replay);
    }
    g_strfreev(plan.argv);
    return crashes;
}

static void explain_finding(json_object *entry, const Finding *finding, const char *program)
{
    g_autoptr(GBytes) input = read_bytes(json_text(entry, "input"), TARGET_MAX_INPUT_BYTES);
    if (input)
        json_object_object_add(entry, "dump", excerpt_input(input, NULL));
    if (finding->file)
        json_object_object_add(entry, "excerpt", excerpt_source(finding->file, finding->line, program));
}

void crashes_add_findings(json_object *report, bool has_files)
{
    json_object *open = json_list(report, "findings"), *unconfirmed = json_list(report, "unconfirmed_findings"),
                *fixed = json_list(report, "fixed_findings");
    if (!has_files)
        return;
    g_autofree char *path = path_join(json_text(report, "output"), FINDINGS_FOLDER);
    g_autoptr(FindingFolder) folder = finding_folder_open(path);
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    if (findings->len == 0)
        return;
    InputPlan plan = plan_input(report);
    each_of (const Finding, finding, findings) {
        json_object *entry = finding_to_json(finding);
        g_autofree char *replay = replay_command(report, &plan, json_text(entry, "input"));
        json_set_text(entry, "replay", replay);
        if (finding_is_open(finding) && json_count(open) < MOST_EXPLAINED_FINDINGS)
            explain_finding(entry, finding, json_text(report, "program"));
        json_object_array_add(finding->state == FINDING_FIXED ? fixed : finding->reason ? unconfirmed : open, entry);
    }
    g_strfreev(plan.argv);
}
