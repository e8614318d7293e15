/* Keeps the database's limits on a campaign's use of an LLM, which bind every solver, in step with the settings. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    bool stored, forbidden;
    double ceiling_usd;
} LlmPolicy;

bool llm_policy_store(LlmPolicy *policy, const CampaignContext *context, GError **error);
