/* What a view is about, and the status of that. docs/formats.md lists the members. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

#define SCOPE_MOST_STORES 2

/* It borrows everything. With no campaign, project or arena, it is the whole database. */
typedef struct {
    Store *stores[SCOPE_MOST_STORES]; /* a workspace may have a private database of its own; then it is the second */
    int64_t campaign;                 /* in the first */
    const char *project;
    const char *library; /* what the project's arenas are called, if not the same */
    const char *arena;   /* the uuid of a run */
    const char *output;  /* of a campaign that was found by its directory */
} StatusScope;

bool scope_is_whole(const StatusScope *scope);
/* Whether the databases know the scope's project. This costs far less than a status. */
bool scope_has_project(const StatusScope *scope, bool *found, GError **error);

/* store_status(), with `arenas` and `hosts`. `rows` is that of a StatusQuery; unless it is 0, campaigns get `findings`.
 */
json_object *scope_status(const StatusScope *scope, unsigned rows, GError **error);

/* Of the status's "campaigns" or "arenas", one that runs, or else the one that ran last; NULL if it has none. */
json_object *status_foremost(json_object *status, const char *list);
size_t status_count_projects(json_object *status);
/* The campaigns, then the arenas. It borrows them. */
GPtrArray *status_projects(json_object *status);
/* The rows of the status's "blockers", "guards" or "solutions" that belong to a campaign. It borrows them. */
GPtrArray *status_rows_of(const json_object *status, const char *list, const json_object *campaign);

bool project_is_arena(const json_object *project);
/* Of an arena's report and its `configurations`, the first with any coverage; else the report. */
json_object *arena_foremost_build(json_object *report);
bool project_is_running(const json_object *project);
bool state_is(const json_object *row, const char *state);
/* Waiting, being worked, or failed. */
bool blocker_is_open(const json_object *blocker);
/* libFuzzer does not tell them, and afl-fuzz only after its first minute or when it stops. */
bool campaign_knows_executions(const json_object *campaign);
/* `severity` is NULL for all. */
int64_t campaign_count_open(const json_object *campaign, const char *severity);
/* Adds `blocking` and `blocking_places` to one of a status's campaigns; see store_campaign_places(). */
bool campaign_add_places(Store *store, json_object *campaign, unsigned most, GError **error);
/* The campaign's output directory: `output`, or if that is NULL, the one where it ran. NULL if that is on another host,
 * or has been moved away, and perhaps another campaign begun there. */
const char *campaign_files(Store *store, const json_object *campaign, const char *output);
