/* A second campaign, inside the state directory, on copies of the target whose guards are forced. */
#pragma once

#include "campaign/cores/campaign_context.h"

#define FORCED_MAX_FUZZERS 16

/* Why there can be none; else NULL. */
const char *forced_obstacle(const Plan *plan);

char *forced_output(const Plan *plan);
char *forced_copies_directory(const Plan *plan);

/* From the `done` of a force job. Lays out its directory, and gathers seeds from the campaign. */
Plan *forced_plan(const CampaignContext *context, const json_object *copies, GError **error);
