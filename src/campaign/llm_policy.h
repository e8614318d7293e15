/* Keeps the database's limits on a campaign's use of an LLM, which bind every solver, in step with the settings. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    char *stored; /* the settings that the database has; NULL at first */
    bool has_recipient;
} LlmPolicy;

bool llm_policy_store(LlmPolicy *policy, const CampaignContext *context, GError **error);
void llm_policy_clear(LlmPolicy *policy);
