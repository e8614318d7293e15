/* Turns what the user asked for into a Plan, or says what is wrong with it. Nothing on disk is changed. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/config/arena_file.h"
#include "common/config/settings.h"

#define PLAN_MAX_JOBS 1024

/* In `request`, relative paths start at the working directory, and `jobs` is 0 for the default. */
Plan *plan_fuzz(const ArenaCampaign *request, const Settings *settings, GError **error);
Plan *plan_attach(const ArenaCampaign *request, const Settings *settings, GError **error);
/* Logs how long solutions will wait for the joined afl-fuzz to sync, if it runs. */
void plan_attach_announce_syncing(const Plan *plan);
