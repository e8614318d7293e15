/*
 * With no `POSTGRES_DSN`, campaigns are looked for in one database: `OUT/.aafl`, else that of the host's services if
 * you may use it and have not set `AAFL_STATE_DIR`, else `AAFL_STATE_DIR`. Arenas are also looked for in the workspace
 * (`-w`). A campaign with a private database of its own is therefore in no list: give its `-o`.
 */
#include "report/data/status_scope.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "db/tables/store_activity.h"
#include "db/tables/store_campaigns.h"
#include "db/tables/store_history.h"
#include "db/tables/store_status.h"
#include "findings/finding_folder.h"

#define NO_CAMPAIGN (-1)
#define UNTOLD_SECONDS 55 /* a count from earlier than this is the one that afl-fuzz began with */

bool scope_is_whole(const StatusScope *scope)
{
    return !scope->campaign && !scope->project && !scope->arena;
}

static const char *arena_name(const StatusScope *scope)
{
    return scope->library ? scope->library : scope->project;
}

bool scope_has_project(const StatusScope *scope, bool *found, GError **error)
{
    *found = false;
    for (int i = 0; !*found && i < SCOPE_MOST_STORES && scope->stores[i]; i++)
        if (!store_has_project(scope->stores[i], i == 0 ? scope->project : NULL, arena_name(scope), found, error))
            return false;
    return true;
}

static json_object *host_named(json_object *hosts, const char *name)
{
    json_each (host, hosts)
        if (g_strcmp0(json_text(host, "name"), name) == 0)
            return host;
    json_object *host = json_append_map(hosts);
    json_set_text(host, "name", name);
    for (char **key = WORDS("projects", "running"); *key; key++)
        json_set_integer(host, *key, 0);
    return host;
}

static void add_to(json_object *host, const char *key, int64_t amount)
{
    json_set_integer(host, key, json_integer(host, key) + amount);
}

/* Times are ISO 8601 in UTC, so they compare as text. */
static void note_seen(json_object *host, const char *time)
{
    if (g_strcmp0(time, json_text(host, "seen_at")) > 0)
        json_set_text(host, "seen_at", time);
}

static void add_hosts(json_object *status, json_object *solvers)
{
    json_object *hosts = json_list(status, "hosts");
    g_autoptr(GPtrArray) projects = status_projects(status);
    each_of (json_object, project, projects) {
        json_object *host = host_named(hosts, json_text(project, "host"));
        add_to(host, "projects", 1);
        add_to(host, "running", project_is_running(project));
        note_seen(host, json_text(project, "heartbeat_at"));
    }
    json_each (host, solvers ? hosts : NULL) {
        add_to(host, "solvers", 0);
        add_to(host, "solver_jobs", 0);
    }
    json_each (solver, solvers) {
        json_object *host = host_named(hosts, json_text(solver, "host"));
        add_to(host, "solvers", 1);
        add_to(host, "solver_jobs", json_integer(solver, "jobs"));
        note_seen(host, json_text(solver, "seen_at"));
    }
}

static void add_findings(const StatusScope *scope, json_object *campaign)
{
    const char *output = campaign_files(scope->stores[0], campaign, scope->output);
    if (!output)
        return;
    g_autofree char *path = path_join(output, FINDINGS_FOLDER);
    g_autoptr(FindingFolder) folder = finding_folder_open(path);
    g_autoptr(GPtrArray) findings = finding_folder_list(folder);
    json_object *open = json_list(campaign, "findings");
    int64_t unconfirmed = 0;
    each_of (const Finding, finding, findings) {
        if (finding_is_open(finding)) {
            g_autofree char *title = finding_title(finding);
            json_object *entry = finding_to_json(finding);
            json_set_text(entry, "title", title);
            json_object_array_add(open, entry);
        }
        unconfirmed += finding->reason && finding->state != FINDING_FIXED;
    }
    json_set_integer(campaign, "unconfirmed_count", unconfirmed);
}

json_object *scope_status(const StatusScope *scope, unsigned rows, GError **error)
{
    StatusQuery campaigns = {scope->arena ? NO_CAMPAIGN : scope->campaign, scope->project, rows};
    g_autoptr(json_object) status = store_status(scope->stores[0], &campaigns, error);
    if (!status)
        return NULL;
    json_each (campaign, rows > 0 ? json_member(status, "campaigns") : NULL)
        add_findings(scope, campaign);
    json_object *arenas = json_list(status, "arenas");
    for (int i = 0; !scope->campaign && i < SCOPE_MOST_STORES && scope->stores[i]; i++) {
        g_autoptr(json_object) found =
            store_arenas_status(scope->stores[i], &(ArenaQuery){arena_name(scope), scope->arena, rows > 0}, error);
        if (!found)
            return NULL;
        json_each (arena, found)
            json_object_array_add(arenas, json_object_get(arena));
    }
    g_autoptr(json_object) solvers = NULL;
    if (scope_is_whole(scope) && !(solvers = store_solvers(scope->stores[0], error)))
        return NULL;
    add_hosts(status, solvers);
    return g_steal_pointer(&status);
}

json_object *status_foremost(json_object *status, const char *list)
{
    json_object *best = NULL;
    json_each (project, json_member(status, list)) {
        int difference = best ? project_is_running(project) - project_is_running(best) : 1;
        /* Running projects are compared by their start, since the latest heartbeat keeps changing between them. */
        const char *key = project_is_running(project) ? "started_at" : "heartbeat_at";
        if (difference > 0 || (difference == 0 && g_strcmp0(json_text(project, key), json_text(best, key)) > 0))
            best = project;
    }
    return best;
}

size_t status_count_projects(json_object *status)
{
    return json_count(json_member(status, "campaigns")) + json_count(json_member(status, "arenas"));
}

GPtrArray *status_projects(json_object *status)
{
    GPtrArray *projects = g_ptr_array_new();
    for (char **list = WORDS("campaigns", "arenas"); *list; list++)
        json_each (project, json_member(status, *list))
            g_ptr_array_add(projects, project);
    return projects;
}

GPtrArray *status_rows_of(const json_object *status, const char *list, const json_object *campaign)
{
    GPtrArray *rows = g_ptr_array_new();
    json_each (row, json_member(status, list))
        if (json_integer(row, "campaign") == json_integer(campaign, "id"))
            g_ptr_array_add(rows, row);
    return rows;
}

bool project_is_arena(const json_object *project)
{
    return json_member(project, "run") != NULL;
}

json_object *arena_foremost_build(json_object *report)
{
    if (json_integer(json_member(report, "coverage"), "covered") > 0)
        return report;
    json_each (other, json_member(report, "configurations"))
        if (json_integer(json_member(other, "coverage"), "covered") > 0)
            return other;
    return report;
}

bool state_is(const json_object *row, const char *state)
{
    return g_strcmp0(json_text(row, "state"), state) == 0;
}

bool project_is_running(const json_object *project)
{
    return state_is(project, "running") || state_is(project, "stalled");
}

bool blocker_is_open(const json_object *blocker)
{
    return state_is(blocker, "waiting") || state_is(blocker, "active") || state_is(blocker, "failed");
}

bool campaign_knows_executions(const json_object *campaign)
{
    double rate = json_number(campaign, "execs_per_second");
    return rate > 0 && (state_is(campaign, "stopped") || json_number(campaign, "execs") / rate > UNTOLD_SECONDS);
}

int64_t campaign_count_open(const json_object *campaign, const char *severity)
{
    int64_t count = 0;
    json_each (kind, json_member(campaign, "blocker_counts"))
        if (blocker_is_open(kind) && (!severity || g_str_equal(json_text(kind, "severity"), severity)))
            count += json_integer(kind, "count");
    return count;
}

bool campaign_add_places(Store *store, json_object *campaign, unsigned most, GError **error)
{
    g_autoptr(json_object) places = store_campaign_places(store, json_integer(campaign, "id"), most, error);
    if (places)
        json_share(campaign, places, "blocking", "blocking_places", NULL);
    return places != NULL;
}

const char *campaign_files(Store *store, const json_object *campaign, const char *output)
{
    bool is_here = output || g_strcmp0(json_text(campaign, "host"), g_get_host_name()) == 0;
    const char *directory = output ? output : json_text(campaign, "output");
    int64_t resident = 0;
    return is_here && store_campaign_find(store, directory, &resident, NULL) && resident == json_integer(campaign, "id")
               ? directory
               : NULL;
}
