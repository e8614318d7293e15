/*
 * aafl-harnessd: runs one arena.
 *
 * The command that starts it reads its standard output, a JSON object on each line: {"summary": TEXT} when the report
 * is written, and {"error": MESSAGE, "usage": BOOL} if it has to give up.
 */
#include <unistd.h>

#include "arena/run.h"
#include "base/daemon.h"
#include "base/error.h"
#include "base/files.h"
#include "config/settings.h"
#include "report/arena.h"
#include "report/status.h"

#define LOCK_PATIENCE_SECONDS 15 /* the daemon of a killed command may still be writing its report */

static bool write_report(Run *run, GError **error)
{
    const char *out = json_text(run->order, "out");
    g_autoptr(json_object) summary = summarise_run(run), news = json_object_new_object();
    g_autofree char *json_path = path_join(out, "report.json"), *page_path = path_join(out, "report.md");
    g_autofree char *json = report_status_json(summary), *page = report_arena_markdown(summary),
                    *brief = report_arena_brief(summary);
    if (!bundle_write(run, out, error) || !write_text(json_path, json, error) || !write_text(page_path, page, error))
        return false;
    json_set_text(news, "summary", brief);
    daemon_tell(news);
    json_each (record, run->harnesses)
        if (harness_is(record, "admitted"))
            return true;
    return g_str_equal(json_text(run->state, "stop_reason"), "interrupted") ||
           fail(error, "no harness was admitted; %s tells why", page_path);
}

static bool serve(GError **error)
{
    g_autoptr(Settings) settings = settings_load(NULL, NULL, error);
    if (!settings || !settings_start_log(settings, error))
        return false;
    g_autoptr(json_object) order = json_object_from_fd(STDIN_FILENO);
    if (!json_text(order, "run_directory"))
        return fail_usage(error, "standard input holds no arena; start one with aafl arena");
    g_autofree char *lock = path_join(json_text(order, "run_directory"), "harnessd.lock");
    g_autofree char *state = store_state_directory_of(json_text(order, "workspace"));
    if (lock_file(lock, LOCK_PATIENCE_SECONDS, error) < 0 || !bundle_check_place(json_text(order, "out"), error))
        return false;
    g_autoptr(Store) store = store_open(settings_text(settings, SETTING_POSTGRES_DSN), state, error);
    g_autoptr(Run) run = store ? run_open(order, store, error) : NULL;
    if (!run)
        return false;
    bool worked = pool_work(run, error);
    targets_prune(run, NULL, 0, 0);
    json_each (record, run->harnesses)
        run_save_harness(run, record);
    run_save(run, true);
    if (worked && !((World *)run->worlds->pdata[0])->build)
        return g_str_equal(json_text(run->state, "stop_reason"), "interrupted") ||
               fail(error, "the time ran out before the library was built; raise budget.wall_clock_seconds, or run "
                           "aafl build first");
    return worked && write_report(run, error);
}

int main(int argc, char **argv)
{
    const Daemon daemon = {.name = "aafl-harnessd",
                           .help = "Builds a library, and writes, vets and fuzzes harnesses for it.\n"
                                   "aafl arena starts it, and hands it the arena on standard input.",
                           .hint = "no arena was given; start one with aafl arena",
                           .serve = serve};
    return daemon_main(&daemon, argc, argv);
}
