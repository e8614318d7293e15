/* What becomes of a repaired find: a solution, a confirmed crash, or a count against a guard. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/repair_backlog.h"

typedef struct {
    const CampaignContext *context;
    Guards *guards;
    /* What the store has yet to be told. */
    RepairCounts counts;
    GHashTable *by_guard; /* key -> GuardCounts */
} Outcomes;

Outcomes outcomes_new(const CampaignContext *context, Guards *guards);
void outcomes_clear(Outcomes *outcomes);

/* `result` is the find's `repair` of docs/worker.md. After a failure, nothing was counted. */
bool outcomes_take(Outcomes *outcomes, const Find *find, const json_object *result, GError **error);
/* This may close guards. */
bool outcomes_record(Outcomes *outcomes, GError **error);
