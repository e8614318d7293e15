/* aafl solve: takes every blocker that can be found from a corpus, with no fuzzer and no database. */

#include "campaign/triage/triage_backlog.h"
#include "campaign/triage/triage_target.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/job/job.h"
#include "common/records/aim_report.h"
#include "common/records/blind_spot.h"
#include "common/records/blocker.h"
#include "common/records/template_file.h"
#include "common/spawn/event_loop.h"
#include "findings/findings_summary.h"
#include "llm/client/llm_choice.h"
#include "programs/aafl/commands.h"
#include "programs/aafl/findings_place.h"
#include "programs/aafl/solve_options.h"
#include "programs/aafl/solve_rounds.h"

#define TRIAGE_SECONDS 10.0 /* after the time for solving */

typedef struct {
    const char *findings; /* the folder */
    double started;
    int written;
    json_object *spend, *blind_spots;
    const char *address;
    json_object *aim;    /* its report */
    GHashTable *solved;  /* keys of blockers */
    GHashTable *reasons; /* key of a blocker that stays given up -> its place and why */
} Progress;

static void progress_clear(Progress *progress)
{
    json_object_put(progress->spend);
    json_object_put(progress->aim);
    json_object_put(progress->blind_spots);
    g_hash_table_unref(progress->solved);
    g_hash_table_unref(progress->reasons);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)

static void on_result(const char *kind, json_object *value, void *data)
{
    Progress *progress = data;
    if (g_str_equal(kind, "aim")) {
        aim_report_merge(progress->aim, value);
        return;
    }
    if (g_str_equal(kind, "blind_spots")) {
        json_object_put(progress->blind_spots);
        progress->blind_spots = json_object_get(value);
        return;
    }
    if (g_str_equal(kind, "gain")) {
        g_autofree char *name = g_path_get_basename(json_text(value, "path"));
        log_fields(LEVEL_INFO, json_object_get(value), "reached new code with the model's input for %s: %s",
                   json_text(value, "subject"), name);
        progress->written++;
        return;
    }
    g_autoptr(Blocker) blocker = blocker_from_json(json_object_object_get(value, "blocker"));
    if (!blocker)
        return;
    g_autofree char *location = blocker_location(blocker);
    if (g_str_equal(kind, "solution")) {
        g_autofree char *name = g_path_get_basename(json_text(value, "path"));
        if (json_flag(value, "by_product")) {
            log_fields(LEVEL_INFO, json_object_get(value), "reached new code while trying %s: %s", location, name);
            progress->written++;
            return;
        }
        bool has_crashed = path_within(json_text(value, "path"), progress->findings) != NULL;
        log_fields(LEVEL_INFO, json_object_get(value), "solved %s (%s): %s", location, json_text(value, "method"),
                   has_crashed ? "the input crashes the target, and is kept apart" : name);
        progress->written += !has_crashed;
        g_hash_table_add(progress->solved, g_strdup(blocker->key));
        g_hash_table_remove(progress->reasons, blocker->key);
    } else if (!g_hash_table_contains(progress->solved, blocker->key)) {
        log_fields(LEVEL_DEBUG, json_object_get(value), "gave up on %s: %s", location, json_text(value, "reason"));
        g_hash_table_insert(progress->reasons, g_strdup(blocker->key),
                            g_strdup_printf("%s: %s", location, json_text(value, "reason")));
    }
}

/* One branch can be many blockers, which often fail alike. */
static void print_reasons(GHashTable *reasons)
{
    g_autoptr(GList) lines = g_list_sort(g_hash_table_get_values(reasons), (GCompareFunc)g_strcmp0);
    int times = 1;
    for (const GList *line = lines; line; line = line->next, times++) {
        if (line->next && g_str_equal(line->data, line->next->data))
            continue;
        g_autofree char *count = times > 1 ? g_strdup_printf(" (%d blockers)", times) : g_strdup("");
        print_line("  gave up on %s%s", (const char *)line->data, count);
        times = 0;
    }
}

static void print_summary(const Progress *progress, const char *output, const char *ending)
{
    g_autofree char *elapsed = duration_format(seconds_now() - progress->started);
    guint solved = g_hash_table_size(progress->solved);
    print_line("%s after %s: %u blocker%s solved, %u given up; %d input%s written to %s", ending, elapsed, solved,
               plural(solved), g_hash_table_size(progress->reasons), progress->written, plural(progress->written),
               output);
    int64_t calls = json_integer(progress->spend, "calls");
    if (calls)
        print_line("  %" G_GINT64_FORMAT " call%s to the model cost $%.4f", calls, plural(calls),
                   json_number(progress->spend, "cost_usd"));
    json_each (line, json_member(progress->spend, "kinds"))
        print_line("    %s", json_object_get_string(line));
    print_reasons(progress->reasons);
    aim_report_print(progress->aim, progress->address);
    blind_spots_print(progress->blind_spots);
}

static bool explore(json_object *request, const Settings *settings, const char *output, bool *interrupted,
                    GError **error)
{
    g_autoptr(LlmChoice) choice = NULL;
    if (!llm_announce(settings, &choice, error))
        return false;
    g_auto(Progress) progress = {
        .findings = json_text(request, "findings"),
        .started = seconds_now(),
        .spend = json_object_new_object(),
        .address = json_text(request, "address"),
        .aim = json_object_new_object(),
        .solved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    loop_defer_stop();
    if (!solving_run(request, choice ? settings : NULL, on_result, &progress, interrupted, progress.spend, error)) {
        if (progress.written > 0)
            print_summary(&progress, output, "Failed");
        return false;
    }
    llm_note_absence(settings);
    double limit = json_number(request, "seconds");
    bool out_of_time = limit > 0 && seconds_now() - progress.started >= limit;
    print_summary(&progress, output, *interrupted ? "Interrupted" : out_of_time ? "Out of time" : "Finished");
    return true;
}

/* Earlier findings are replayed too, so that one which is fixed no longer counts. */
static bool triage(const json_object *request, double seconds, GError **error)
{
    const char *folder = json_text(request, "findings");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(Target) target = target_from_json(json_member(request, "target"), error);
    if (!target)
        return false;
    const char *sample = json_object_get_string(json_object_array_get_idx(json_member(request, "inputs"), 0));
    g_autoptr(TriageBacklog) backlog = triage_backlog_new(folder, NULL, target, triage_target_record(target, sample));
    triage_backlog_add_replay(backlog, NULL);
    return triage_backlog_finish(backlog, seconds, NULL, NULL, error);
}

static bool solve(json_object *request, const Settings *settings, const char *output, bool fails_on_finding,
                  GError **error)
{
    g_autofree char *folder = path_join(json_text(request, "output"), SOLVE_FINDINGS_FOLDER);
    g_autofree char *crashing = path_join(folder, "solutions");
    json_set_text(request, "findings", folder);
    json_set_text(request, "crashing_output", crashing);
    bool interrupted = false;
    bool has_run = explore(request, settings, output, &interrupted, error) &&
                   triage(request, interrupted ? 0 : TRIAGE_SECONDS, error);
    unsigned failures = findings_print_summary(folder, triage_count_unjudged(folder, NULL), output);
    return has_run && (!fails_on_finding || fail_if_found(failures, folder, error));
}

static bool add_starters(json_object *request, const Settings *settings, GError **error)
{
    json_object *starters = templates_starters(error);
    if (starters)
        templates_add_to_request(request, starters, retrieval_from_settings(settings));
    return starters != NULL;
}

bool command_solve(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RequestFlags) flags = {0};
    g_autofree char *output = NULL;
    gboolean fail_on_finding = false;
    const GOptionEntry entries[] = {
        REQUEST_OPTIONS(flags),
        OPTION_TEXT("output", 'o', &output, "DIR", "where to write the solved inputs; created if missing"),
        OPTION_FAIL_ON_FINDING(&fail_on_finding),
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .synopsis = "-i INPUTS -o DIR -- TARGET [ARG|@@]...",
        .summary = "Writes inputs that take the branches which INPUTS reach and never take.",
        .entries = entries,
        .takes_target = true,
    };
    if (!options_parse(&options, &usage, argv, error))
        return false;
    if (!output)
        return fail_usage(error, "no output directory was given; add -o DIR");
    g_autofree char *directory = g_canonicalize_filename(output, NULL);
    g_autoptr(json_object) request = request_from_options("explore", &flags, &options, error);
    return request && add_starters(request, options.settings, error) && make_directory(directory, 0700, error) &&
           job_request_set_solver(request, directory, options.settings, error) &&
           solve(request, options.settings, output, fail_on_finding, error);
}
