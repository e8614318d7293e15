#include "report/data/report_content.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "db/tables/store_arenas.h"
#include "db/tables/store_history.h"
#include "db/tables/store_status.h"
#include "engine/process/target.h"
#include "harness/arena/run_findings.h"
#include "harness/arena/run_summary.h"
#include "report/data/advice.h"
#include "report/data/crash_list.h"
#include "report/data/invocation.h"
#include "report/data/line_coverage.h"
#include "report/data/source_excerpt.h"

#define ROWS 200
#define MOST_PLACES 20000
#define MOST_EXPLAINED 20 /* places that get their source lines and input bytes */

static void take_members(json_object *to, json_object *from)
{
    json_object_object_foreach (from, key, value)
        json_object_object_add(to, key, json_object_get(value));
}

static json_object *begin(const char *kind)
{
    json_object *report = json_object_new_object();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    json_set_text(report, "generator", PACKAGE_STRING);
    json_set_text(report, "kind", kind);
    json_set_text(report, "written_at", time);
    return report;
}

static bool is_here(const json_object *project)
{
    return g_strcmp0(json_text(project, "host"), g_get_host_name()) == 0;
}

static int64_t missed_in(const json_object *function)
{
    return json_integer(function, "branches") - json_integer(function, "covered");
}

static int most_missed_first(const void *first, const void *second)
{
    const json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    if (json_flag(a, "entered") != json_flag(b, "entered"))
        return json_flag(a, "entered") - json_flag(b, "entered");
    return missed_in(a) != missed_in(b) ? (missed_in(a) < missed_in(b) ? 1 : -1)
                                        : g_strcmp0(json_text(a, "name"), json_text(b, "name"));
}

static void add_uncovered(json_object *report)
{
    json_object *uncovered = json_list(report, "uncovered");
    json_each (function, json_member(arena_foremost_build(report), "functions"))
        if (!json_flag(function, "entered") || missed_in(function) > 0)
            json_object_array_add(uncovered, json_object_get(function));
    json_object_array_sort(uncovered, most_missed_first);
}

static json_object *finish(json_object *report)
{
    json_list(report, "uncovered");
    json_object_object_add(report, "advice", advice_for(report));
    return json_object_get(report);
}

bool report_add_gains(Store *store, json_object *campaign, GError **error)
{
    g_autoptr(json_object) gains = store_campaign_gains(store, json_integer(campaign, "id"), error);
    if (gains)
        take_members(campaign, gains);
    return gains != NULL;
}

static bool explain(Store *store, const json_object *campaign, json_object *blocker, GError **error)
{
    g_autoptr(GBytes) input = NULL;
    if (!store_blocker_input(store, json_integer(campaign, "id"), json_text(blocker, "key"), &input, error))
        return false;
    if (input)
        json_object_object_add(blocker, "dump", excerpt_input(input, json_text(blocker, "bytes")));
    if (is_here(campaign))
        json_object_object_add(blocker, "excerpt",
                               excerpt_place(json_text(blocker, "source"), json_text(blocker, "module")));
    return true;
}

static bool add_blocking(Store *store, json_object *report, GError **error)
{
    if (!campaign_add_places(store, report, MOST_PLACES, error))
        return false;
    json_each (blocker, json_member(report, "blocking"))
        if (blocker_index < MOST_EXPLAINED && !explain(store, report, blocker, error))
            return false;
    return true;
}

static void add_from_files(json_object *report, const char *output)
{
    g_autofree char *lcov = output ? line_coverage_read(output) : NULL;
    g_autofree char *state = output ? store_state_directory_of(output) : NULL;
    json_object_object_add(report, "line_coverage", line_coverage_summary(lcov));
    json_object_object_add(report, "invocation", state ? invocation_load(state) : NULL);
    json_object_object_add(report, "crash_inputs", output ? crashes_list(report) : json_object_new_array());
    crashes_add_findings(report, output != NULL);
}

json_object *report_of_campaign(Store *store, int64_t campaign, const char *output, GError **error)
{
    g_autoptr(json_object) status = store_status(store, &(StatusQuery){.campaign = campaign, .rows = ROWS}, error),
                           report = begin("campaign");
    json_object *row = status_foremost(status, "campaigns");
    if (status && !row)
        fail(error, "the campaign is not in the database");
    g_autoptr(json_object) details = row ? store_campaign_details(store, campaign, error) : NULL;
    if (!details || !report_add_gains(store, row, error))
        return NULL;
    take_members(report, row);
    take_members(report, details);
    json_share(report, status, "blockers", "guards", "solutions", NULL);
    if (output)
        json_set_text(report, "output", output);
    add_from_files(report, campaign_files(store, report, output));
    return add_blocking(store, report, error) ? finish(report) : NULL;
}

static void explain_finding(json_object *finding, const Run *run)
{
    const BuildConfig *config = run_config(run, json_text(finding, "configuration"));
    g_autoptr(GBytes) input = read_bytes(json_text(finding, "input"), TARGET_MAX_INPUT_BYTES);
    if (input)
        json_object_object_add(finding, "dump", excerpt_input(input, NULL));
    /* The library names the file, so it must not lead out of the build. */
    const char *work = config && json_text(finding, "file") ? json_text(config->build, "work") : NULL;
    for (char **base = WORDS("tree", "work"); work && *base && !json_member(finding, "excerpt"); base++) {
        g_autofree char *path = g_canonicalize_filename(json_text(finding, "file"), json_text(config->build, *base));
        g_autofree char *real = real_path(path);
        json_object *excerpt =
            path_within(real, work) ? excerpt_source(real, json_integer(finding, "line"), NULL) : NULL;
        if (excerpt)
            json_share(excerpt, finding, "file", NULL);
        json_object_object_add(finding, "excerpt", excerpt);
    }
}

/* `arena` is the run as a status has it. */
static json_object *describe_run(const Run *run, json_object *arena)
{
    g_autoptr(json_object) report = begin("arena"), summary = summarise_run(run);
    take_members(report, arena);
    take_members(report, summary);
    json_each (finding, json_member(report, "findings"))
        explain_finding(finding, run);
    json_each (harness, project_is_running(arena) ? json_member(report, "harnesses") : NULL)
        if (state_is(harness, "queued"))
            json_set_text(harness, "reason", "it waits for its turn");
    json_object_object_add(report, "invocation", invocation_load(json_text(run->spec, "run_directory")));
    json_set_text(report, "directory", json_text(run->spec, "run_directory"));
    add_uncovered(report);
    return finish(report);
}

json_object *report_of_run(const Run *run)
{
    g_autoptr(json_object) found =
        store_arenas_status(run->store, &(ArenaQuery){.uuid = json_text(run->spec, "uuid")}, NULL);
    g_autoptr(json_object) arena =
        json_count(found) ? json_object_get(json_object_array_get_idx(found, 0)) : json_object_new_object();
    json_set_text(arena, "name", json_text(run->spec, "project"));
    json_share(arena, run->spec, "uuid", NULL);
    json_set_text(arena, "state", "stopped");
    json_set_number(arena, "seconds", run_seconds(run));
    return describe_run(run, arena);
}

static json_object *describe_stored(Store *store, json_object *arena, GError **error)
{
    g_autoptr(json_object) stored = store_arena_read(store, json_integer(arena, "id"), error);
    if (!stored)
        return NULL;
    g_autoptr(json_object) spec = json_object_new_object();
    json_set_text(spec, "project", json_text(arena, "name"));
    json_set_text(spec, "run", json_text(arena, "run"));
    json_set_text(spec, "run_directory", json_text(arena, "directory"));
    g_autoptr(Run) run = run_restore(spec, store, stored);
    /* `aafl findings replay` changes only the folder. */
    if (is_here(arena))
        run_findings_read(run, false);
    each_of (BuildConfig, config, run->configs) {
        g_autoptr(GError) cause = NULL;
        if (config->directory && !build_config_load(config, config->directory, &cause))
            log_warning("the report lacks the functions and source lines: %s; the arena ran on %s", cause->message,
                        json_text(arena, "host"));
    }
    json_object *report = describe_run(run, arena);
    json_share(report, arena, "stop_reason", NULL);
    json_object_object_add(report, "duration_seconds", json_object_get(json_member(arena, "seconds")));
    return report;
}

json_object *report_of_arena(const StatusScope *scope, GError **error)
{
    for (int i = 0; i < SCOPE_MOST_STORES && scope->stores[i]; i++) {
        g_autoptr(json_object) found =
            store_arenas_status(scope->stores[i], &(ArenaQuery){.uuid = scope->arena}, error);
        if (!found || json_count(found))
            return found ? describe_stored(scope->stores[i], json_object_array_get_idx(found, 0), error) : NULL;
    }
    fail(error, "the arena is not in the database");
    return NULL;
}
