/* Plans a second campaign, inside the state directory, on patched binaries in which the guards are bypassed. */
#pragma once

#include "campaign/cores/campaign_context.h"

#define PATCHED_MAX_FUZZERS 16

/* Why the plan allows no such campaign; else NULL. */
const char *patched_campaign_obstacle(const Plan *plan);

char *patched_campaign_output(const Plan *plan);
char *patched_binaries_directory(const Plan *plan);

/*
 * `binaries` is the `done` of a `force` job. This makes the campaign's directory, and gathers seeds from the main
 * campaign.
 */
Plan *patched_campaign_plan(const CampaignContext *context, const json_object *binaries, GError **error);
