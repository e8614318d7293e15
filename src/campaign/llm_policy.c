#include "campaign/llm_policy.h"

#include "db/tables/store_accounts.h"

bool llm_policy_store(LlmPolicy *policy, const CampaignContext *context, GError **error)
{
    LlmPolicy wanted = {true, settings_forbid_llm(context->settings), settings_llm_ceiling(context->settings)};
    if (policy->stored && policy->forbidden == wanted.forbidden && policy->ceiling_usd == wanted.ceiling_usd)
        return true;
    if (!store_account_open(context->store, ACCOUNT_OF_CAMPAIGN, context->id, context->settings, error))
        return false;
    *policy = wanted;
    return true;
}
