/* Follows the fuzzers' queues, and records whether each delivered solution was imported and how many edges it gained.
 */
#pragma once

#include "campaign/cores/edge_credits.h"
#include "db/tables/store_solutions.h"

typedef struct ImportTracker ImportTracker;

/* Borrows its arguments. It sets the context's `gains`, and owns them. */
ImportTracker *import_tracker_new(CampaignContext *context, const Credits *credits);
void import_tracker_free(ImportTracker *tracker);

/* For a solution whose file is in the peer directory. Safe to repeat. */
void import_tracker_add(ImportTracker *tracker, const Solution *solution);
/* Refreshes the observer, and records which solutions were imported or rejected. */
bool import_tracker_follow(ImportTracker *tracker, GError **error);
void import_tracker_note_rebuild(ImportTracker *tracker);

/* When, by seconds_now(), the solutions that are neither rejected nor measured yet were delivered. */
typedef struct {
    double newest;         /* -INFINITY if there is none */
    double oldest_repair;  /* among those that were repaired for a guard; INFINITY if there is none */
    bool awaits_measuring; /* one of them is imported already */
} PendingImports;

PendingImports import_tracker_pending(const ImportTracker *tracker);

/* The members that every log record about a solution has. */
json_object *solution_log_fields(int64_t number, const char *event);
