#include "report/data/status_scope.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/records/blocker.h"
#include "db/tables/store_activity.h"
#include "db/tables/store_history.h"
#include "db/tables/store_status.h"

#define NO_CAMPAIGN (-1)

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

json_object *scope_status(const StatusScope *scope, unsigned rows, GError **error)
{
    StatusQuery campaigns = {scope->arena ? NO_CAMPAIGN : scope->campaign, scope->project, rows};
    g_autoptr(json_object) status = store_status(scope->stores[0], &campaigns, error);
    if (!status)
        return NULL;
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

int64_t campaign_count_open(const json_object *campaign, const char *severity)
{
    int64_t count = 0;
    json_each (kind, json_member(campaign, "blocker_counts"))
        if (blocker_is_open(kind) && (!severity || g_str_equal(json_text(kind, "severity"), severity)))
            count += json_integer(kind, "count");
    return count;
}

/* Within a severity, blockers that were tried come first: their reasons are what a person can act on. */
static int worst_first(const void *first, const void *second)
{
    const json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    int order = (int)severity_from_name(json_text(a, "severity")) - (int)severity_from_name(json_text(b, "severity"));
    order = order ? order : state_is(a, "waiting") - state_is(b, "waiting");
    double difference = json_number(b, "score") - json_number(a, "score");
    return order             ? order
           : difference != 0 ? (difference > 0 ? 1 : -1)
                             : strcmp(json_text(a, "key"), json_text(b, "key"));
}

GPtrArray *campaign_open_blockers(const json_object *status, const json_object *campaign)
{
    g_autoptr(GPtrArray) all = status_rows_of(status, "blockers", campaign);
    g_autoptr(GHashTable) by_place = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *open = g_ptr_array_new();
    g_ptr_array_sort(all, worst_first);
    each_of (json_object, blocker, all) {
        if (!blocker_is_open(blocker))
            continue;
        char *place = g_strjoin(" ", json_text(blocker, "location"), json_text(blocker, "source"), NULL);
        json_object *worst = g_hash_table_lookup(by_place, place);
        if (!worst)
            g_ptr_array_add(open, blocker);
        json_set_integer(worst ? worst : blocker, "blockers", json_integer(worst, "blockers") + 1);
        g_hash_table_insert(by_place, place, worst ? worst : blocker);
    }
    return open;
}
