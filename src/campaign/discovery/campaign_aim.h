/* Gathers what the workers tell of the way to --address, and keeps it in the output directory. */
#pragma once

#include "campaign/cores/campaign_context.h"

/* Takes a worker's report, logs what is new, and saves the inputs that have reached a goal. */
void campaign_aim_note(const CampaignContext *context, json_object *news);
/* The report so far, which may be empty. */
json_object *campaign_aim_load(const Plan *plan);
/* For a new run or a new build. */
void campaign_aim_forget(const Plan *plan);
