/* What becomes of a repaired input: a solution, a confirmed crash, or a count against a guard. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/repair_backlog.h"
#include "campaign/cores/edge_credits.h"

typedef struct {
    const CampaignContext *context;
    BypassedGuards *guards;
    const Credits *credits;
    /* What the store has yet to be told. */
    RepairCounts counts;
    GHashTable *by_guard; /* key -> GuardCounts */
} RepairOutcomes;

RepairOutcomes outcomes_new(const CampaignContext *context, BypassedGuards *guards, const Credits *credits);
void outcomes_clear(RepairOutcomes *outcomes);

/* `result` is the input's `repair` of repair_job.c. After a failure, nothing was counted. */
bool outcomes_take(RepairOutcomes *outcomes, const RepairInput *input, const json_object *result, GError **error);
/* Writes the counts to the store, which may cause guards to be enforced. */
bool outcomes_record(RepairOutcomes *outcomes, GError **error);
