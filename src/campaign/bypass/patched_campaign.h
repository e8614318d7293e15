/* Plans a second campaign, inside the state directory, on patched binaries in which the guards are bypassed. */
#pragma once

#include "campaign/cores/campaign_context.h"

#define PATCHED_MAX_FUZZERS 16

/* Why the plan allows no such campaign; else NULL. */
const char *patched_campaign_obstacle(const Plan *plan);

/* These three take the main campaign's output directory. */
char *patched_campaign_output(const char *output);
/* The records of all guards that were ever bypassed there, by which the patched binaries' crashes are judged. */
json_object *patched_guards_load(const char *output);
bool patched_guards_add(const char *output, json_object *records, GError **error);

char *patched_binaries_directory(const Plan *plan);

/*
 * `binaries` is the `done` of a `force` job. This makes the campaign's directory, and gathers seeds from the main
 * campaign.
 */
Plan *patched_campaign_plan(const CampaignContext *context, const json_object *binaries, GError **error);
