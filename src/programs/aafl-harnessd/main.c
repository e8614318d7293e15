/*
 * aafl-harnessd: runs one arena.
 *
 * The command that starts it reads its standard output, a JSON object on each line: {"summary": TEXT, "findings": N}
 * when the report is written, and {"error": MESSAGE, "usage": BOOL} if it has to give up.
 */
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/service/daemon_main.h"
#include "common/service/systemd_service.h"
#include "common/spawn/event_loop.h"
#include "common/spawn/sandbox.h"
#include "db/store_wait.h"
#include "harness/arena/arena_run.h"
#include "harness/arena/job_pool.h"
#include "harness/arena/run_directory.h"
#include "harness/arena/run_findings.h"
#include "harness/arena/run_totals.h"
#include "harness/arena/target_queue.h"
#include "harness/bundle/bundle.h"
#include "harness/bundle/bundle_corpora.h"
#include "harness/records/arena_spec.h"
#include "harness/reproducer/reproducer_file.h"
#include "llm/client/llm_choice.h"
#include "report/data/report_content.h"
#include "report/report_files.h"
#include "report/text/arena_text.h"

#define LOCK_PATIENCE_SECONDS 15 /* the daemon of a killed command may still be writing its report */
#define LEAST_SECONDS 3          /* with less than this left of a budget, no work would start */

static void add_reproducers(const Run *run)
{
    each_of (ArenaFinding, finding, run->findings) {
        g_autofree char *directory = arena_finding_path(finding, json_text(run->spec, "run_directory"), NULL);
        g_autoptr(GError) error = NULL;
        if (!reproducer_ensure(directory, &error))
            log_warning("the finding %s gets no reproducer: %s", finding->id, error->message);
    }
}

static bool write_report(Run *run, bool is_service, GError **error)
{
    const char *out = json_text(run->spec, "out");
    add_reproducers(run);
    g_autoptr(json_object) summary = report_of_run(run), news = json_object_new_object();
    g_autofree char *page_path = path_join(out, "report.md");
    g_autofree char *page = report_arena_markdown(summary), *outline = report_arena_outline(summary);
    g_autoptr(ResultFolder) results = publish_open(summary, out);
    if (!bundle_check_place(out, error) || !bundle_write(run, results, error) ||
        !result_folder_put_text(results, "report.md", page, error) || !publish_report_in(summary, results, error))
        return false;
    json_set_text(news, "summary", outline);
    json_set_integer(news, "findings", (int64_t)run_count_findings(run));
    if (is_service)
        log_info("the run has ended (%s); the report and the bundle are in %s", json_text(run->state, "stop_reason"),
                 out);
    else
        daemon_tell(news);
    each_of (Harness, harness, run->harnesses)
        if (harness_is(harness, HARNESS_ADMITTED))
            return true;
    /* --fail-on-finding must give its own status for a finding, even if no harness survived it. */
    return g_str_equal(json_text(run->state, "stop_reason"), "interrupted") ||
           (json_flag(run->spec, "fail_on_finding") && run_count_findings(run) > 0) ||
           fail(error, "no harness was admitted; %s tells why", page_path);
}

static void save_progress(Run *run)
{
    each_of (Harness, harness, run->harnesses)
        run_save_harness(run, harness);
    run_save(run, false);
}

static bool work(Run *run, const Settings *settings, bool is_service, GError **error)
{
    g_autoptr(LlmChoice) choice = NULL;
    run_findings_open(run);
    run_announce(run, settings);
    bool worked = llm_announce(settings, &choice, error);
    llm_note_absence(settings);
    run->llm_settings = choice ? settings : NULL;
    worked = worked && pool_work(run, error);
    /* A job that was cut off may have confirmed a finding without telling. */
    run_findings_read(run, true);
    targets_prune(run, NULL, 0, 0);
    /* Checking and measuring take long, and a kill meanwhile must lose nothing that came before. */
    save_progress(run);
    if (worked && !run->unsaved)
        bundle_check_corpora(run);
    run_findings_close(run);
    save_progress(run);
    run_measure_totals(run);
    run_save(run, true);
    if (worked && run->unsaved)
        return fail(error, "%s", run->unsaved->message);
    if (worked && !((BuildConfig *)run->configs->pdata[0])->build)
        return g_str_equal(json_text(run->state, "stop_reason"), "interrupted") ||
               fail(error, "the time ran out before the library was built; raise budget.wall_clock_seconds, or run "
                           "aafl build first");
    return worked && write_report(run, is_service, error);
}

static bool take_run(const json_object *spec, GError **error)
{
    g_autofree char *lock = path_join(json_text(spec, "run_directory"), "harnessd.lock");
    return lock_file(lock, LOCK_PATIENCE_SECONDS, error) >= 0 && bundle_check_place(json_text(spec, "out"), error);
}

static bool serve(GError **error)
{
    g_autoptr(Settings) settings = settings_load(NULL, NULL, error);
    if (!settings || !settings_start_log(settings, error))
        return false;
    g_autoptr(json_object) spec = json_object_from_fd(STDIN_FILENO);
    if (!json_text(spec, "run_directory"))
        return fail_usage(error, "standard input holds no arena; start one with aafl arena");
    g_autofree char *state = store_state_directory_of(json_text(spec, "workspace"));
    g_autoptr(Store) store =
        take_run(spec, error) ? store_open(settings_text(settings, SETTING_POSTGRES_DSN), state, error) : NULL;
    g_autoptr(Run) run = store ? run_open(spec, store, error) : NULL;
    return run && work(run, settings, false, error);
}

static json_object *spec_of(const SystemdService *service, GError **error)
{
    g_autoptr(json_object) spec = arena_spec_new(service->project->arena->library, service->settings);
    g_autofree char *out = path_join(service->project->directory, "results");
    json_set_text(spec, "out", out);
    json_set_text(spec, "host_project", service->project->name);
    arena_spec_configure_sandbox(spec);
    return sandbox_check(error) && place_run(spec, true, false, error) && take_run(spec, error) ? g_steal_pointer(&spec)
                                                                                                : NULL;
}

typedef struct {
    const Settings *settings;
    json_object *spec;
    Store *store;
    Run *run;
} Opening;

static bool open_run(void *data, GError **error)
{
    Opening *opening = data;
    g_autoptr(Store) store = store_open(settings_text(opening->settings, SETTING_POSTGRES_DSN),
                                        settings_text(opening->settings, SETTING_AAFL_STATE_DIR), error);
    opening->run = store ? run_open(opening->spec, store, error) : NULL;
    if (opening->run)
        opening->store = g_steal_pointer(&store);
    else if (store_wait_is_enabled())
        systemd_service_report_waiting();
    return opening->run != NULL;
}

/* False with no error if the service was stopped first. */
static bool wait_for_run(Opening *opening, GError **error)
{
    /* The host's own database cannot be mistyped, and systemd would not restart this daemon after a failure. */
    if (!settings_text(opening->settings, SETTING_POSTGRES_DSN))
        store_wait_enable();
    g_auto(MainLoop) main_loop = {0};
    return main_loop_open(&main_loop, NULL, NULL, error) && store_wait_until(main_loop.loop, open_run, opening, error);
}

/* A service goes on with its latest run, so that no restart or reboot renews the budget. */
static bool serve_project(const char *project, G_GNUC_UNUSED bool attach, GError **error)
{
    g_autoptr(SystemdService) service = systemd_service_begin(project, ROLE_LIBRARY, llm_check, error);
    g_autoptr(json_object) spec = service ? spec_of(service, error) : NULL;
    if (!spec)
        return false;
    Opening opening = {.settings = service->settings, .spec = spec};
    if (!wait_for_run(&opening, error))
        return !*error;
    g_autoptr(Store) store = opening.store;
    g_autoptr(Run) run = opening.run;
    double left = json_number(spec, "budget.wall_clock_seconds") - run_seconds(run);
    json_set_number(spec, "deadline", seconds_since_epoch() + left);
    if (left >= LEAST_SECONDS)
        return work(run, service->settings, true, error);
    run_save(run, true);
    log_info("the budget is spent; raise budget.wall_clock_seconds to go on, or give run: a new name to start afresh");
    notify_ready();
    return true;
}

int main(int argc, char **argv)
{
    const Daemon daemon = {.name = "aafl-harnessd",
                           .help = "Builds a library, and writes, vets and fuzzes harnesses for it.\n"
                                   "aafl@NAME.service starts it for a project's library.\n"
                                   "aafl arena starts it too, and hands it the arena on standard input.",
                           .hint = "no arena was given; start one with aafl arena",
                           .serve = serve,
                           .serve_project = serve_project};
    return daemon_main(&daemon, argc, argv);
}
