#include "campaign/llm_policy.h"

#include "db/llm/store_accounts.h"
#include "llm/client/llm_choice.h"

/* Comparing these is cheaper than choosing the LLM, which reads the prices. */
static char *deciding_settings(const Settings *settings)
{
    static const enum setting keys[] = {SETTING_LLM_API_PROVIDER, SETTING_LLM_BASE_URL, SETTING_LLM_MODEL_NAME,
                                        SETTING_LLM_CEILING_USD};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_string_append_printf(text, "%s\n",
                               settings_is_set(settings, keys[i]) ? settings_text(settings, keys[i]) : "");
    return g_string_free(text, false);
}

bool llm_policy_store(LlmPolicy *policy, const CampaignContext *context, GError **error)
{
    g_autofree char *wanted = deciding_settings(context->settings);
    if (g_strcmp0(policy->stored, wanted) == 0)
        return true;
    g_autofree char *recipient = llm_recipient(context->settings);
    if (!store_account_open(context->store, ACCOUNT_OF_CAMPAIGN, context->id, context->settings, recipient, error))
        return false;
    llm_policy_clear(policy);
    policy->has_recipient = recipient != NULL;
    policy->stored = g_steal_pointer(&wanted);
    return true;
}

void llm_policy_clear(LlmPolicy *policy)
{
    g_clear_pointer(&policy->stored, g_free);
}
