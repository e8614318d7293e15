/* A second campaign, inside the state directory, on copies of the target whose guards are forced. */
#pragma once

#include "campaign/cores/campaign_context.h"

#define PATCHED_MAX_FUZZERS 16

/* Why there can be none; else NULL. */
const char *patched_campaign_obstacle(const Plan *plan);

char *patched_campaign_output(const Plan *plan);
char *patched_binaries_directory(const Plan *plan);

/* From the `done` of a force job. Lays out its directory, and gathers seeds from the campaign. */
Plan *patched_campaign_plan(const CampaignContext *context, const json_object *binaries, GError **error);
