#include "llm/client/llm_choice.h"

#include <math.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "llm/client/prompt.h"

#define LOOPBACK "localhost"
#define HOW_TO_CHOOSE "set LLM_API_PROVIDER to openai, gemini, anthropic, local or claude-cli"

static const Provider *const providers[] = {&provider_openai, &provider_gemini, &provider_anthropic, &provider_local,
                                            &provider_command};

static char *trimmed(const Settings *settings, enum setting key)
{
    g_autofree char *text = g_strdup(settings_text(settings, key));
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

static bool find_provider(const char *written, const Provider **provider, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(written, -1), "_", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        if (g_str_equal(name, (*provider = providers[i])->name))
            return true;
    return fail_usage(error, "LLM_API_PROVIDER is \"%.80s\"; give openai, gemini, anthropic, local or claude-cli",
                      written);
}

/* Users give a bare host, a host with the interface's version, or the whole endpoint. */
static char *endpoint_of(const Provider *provider, const char *base, const char *model, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(base, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !text_matches(base, "(?i)\\Ahttps?://[^/\\s][^?#\\s]*\\z") || g_uri_get_userinfo(uri)) {
        fail_usage(error, "LLM_BASE_URL is not like https://HOST/v1; give it with no user, password or query");
        return NULL;
    }
    g_autofree char *escaped = g_uri_escape_string(model + (g_str_has_prefix(model, "models/") ? 7 : 0), NULL, false);
    g_autoptr(GString) route = g_string_new(provider->route);
    g_string_replace(route, "MODEL", escaped, 1);
    g_autofree char *root = text_capture(base, "\\A(.*?)/*\\z");
    if (g_str_has_suffix(root, route->str))
        return g_steal_pointer(&root);
    /* OpenAI's imitators keep the interface under any path. */
    bool versioned = provider->any_path ? strlen(g_uri_get_path(uri)) > 1 : text_matches(root, "/v\\d\\w*\\z");
    return g_strconcat(root, versioned ? "" : provider->version, route->str, NULL);
}

static char *host_of(const char *address)
{
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri && g_uri_get_host(uri) ? g_uri_get_host(uri) : address;
    return g_ascii_strdown(text_matches(host, "\\A(127(\\.\\d+){3}|::1)\\z") ? LOOPBACK : host, -1);
}

static bool locate(LlmChoice *choice, const Settings *settings, const char **why_not, GError **error)
{
    const Provider *provider = choice->provider;
    if (!provider->route) {
        g_autofree char *command = trimmed(settings, SETTING_LLM_COMMAND);
        g_autofree char *found = command ? g_find_program_in_path(command) : NULL;
        choice->address = found ? g_canonicalize_filename(found, NULL) : NULL;
        choice->recipient = g_strdup(provider->name);
        *why_not = found ? NULL : "the command in LLM_COMMAND was not found";
        return true;
    }
    g_autofree char *base = trimmed(settings, SETTING_LLM_BASE_URL);
    if (!base && !provider->host)
        return fail_usage(error, "the provider local needs LLM_BASE_URL, such as http://127.0.0.1:8080/v1");
    if (choice->key && !text_matches(choice->key, "\\A[!-~]+\\z"))
        return fail_usage(error, "the model's key has a space or a special character in it; copy it again");
    *why_not = base || choice->key ? NULL : "LLM_API_KEY is not set";
    if (!(choice->address = endpoint_of(provider, base ? base : provider->host, choice->name, error)))
        return false;
    choice->recipient = host_of(choice->address);
    return true;
}

/* Only a server on this host, or one that gets no key, is known to send no bill. A stated ceiling shows that it may. */
static bool is_free(const LlmChoice *choice, const Settings *settings)
{
    return choice->provider == &provider_local && !settings_is_set(settings, SETTING_LLM_CEILING_USD) &&
           (!choice->key || g_str_equal(choice->recipient, LOOPBACK));
}

static bool tune(LlmChoice *choice, const Settings *settings, GError **error)
{
    g_autofree char *effort = trimmed(settings, SETTING_LLM_EFFORT);
    if (effort && !text_matches(effort, "(?i)\\A(low|medium|high|xhigh|max)\\z"))
        return fail_usage(error, "LLM_EFFORT is \"%.80s\"; give low, medium, high, xhigh or max", effort);
    choice->effort = effort ? g_ascii_strdown(effort, -1) : NULL;
    /* LLMs that are known to refuse a temperature get one only by the user's wish. */
    bool takes_none = choice->provider == &provider_anthropic ||
                      (choice->provider == &provider_openai && text_matches(choice->name, "(?i)\\A(o\\d|gpt-[5-9])"));
    choice->temperature = takes_none && !settings_is_set(settings, SETTING_LLM_TEMPERATURE)
                              ? -1
                              : settings_number(settings, SETTING_LLM_TEMPERATURE);
    choice->max_output_tokens = (int64_t)settings_number(settings, SETTING_LLM_MAX_OUTPUT_TOKENS);
    choice->timeout_seconds = settings_number(settings, SETTING_LLM_TIMEOUT_SECONDS);
    choice->ceiling_usd = settings_llm_ceiling(settings);
    const char *logs = settings_text(settings, SETTING_LOG_DIR);
    if (settings_switch(settings, SETTING_DEBUG_MODE))
        choice->transcripts = logs ? path_join(logs, "model") : path_join(g_get_user_cache_dir(), "aafl", "model");
    if (!price_find(choice->name, &choice->price, &choice->priced, error))
        return false;
    /* Another server may offer a model for longer than its maker does. */
    if (price_is_retired(&choice->price) && !settings_is_set(settings, SETTING_LLM_BASE_URL))
        return price_fail_retired(choice->name, &choice->price, choice->provider->name, error);
    choice->priced |= is_free(choice, settings);
    return choice->priced || isinf(choice->ceiling_usd) || price_fail_missing(choice->name, error);
}

static const Provider *maker_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        if (providers[i]->models && text_matches(name, providers[i]->models))
            return providers[i];
    return NULL;
}

/* `written` is LLM_API_PROVIDER, or NULL. A server at another address may offer any maker's models. */
static bool choose_provider(LlmChoice *choice, const char *written, const Settings *settings, GError **error)
{
    const Provider *maker = maker_of(choice->name);
    bool is_elsewhere = settings_is_set(settings, SETTING_LLM_BASE_URL);
    if (!written) {
        choice->provider = is_elsewhere && maker != &provider_command ? &provider_openai : maker;
        return choice->provider ||
               fail_usage(error, "the model %.80s is of no provider that aafl knows; check its name, or " HOW_TO_CHOOSE,
                          choice->name);
    }
    if (!find_provider(written, &choice->provider, error))
        return false;
    return !maker || maker == choice->provider || is_elsewhere || !choice->provider->host ||
           fail_usage(error, "the model %.80s is of the provider %s, but LLM_API_PROVIDER is %s; change one of them",
                      choice->name, maker->name, choice->provider->name);
}

/* Sets *why_not if the settings ask for no LLM, or for one that is not to be had. */
static bool fill(LlmChoice *choice, const Settings *settings, const char **why_not, GError **error)
{
    g_autofree char *provider = trimmed(settings, SETTING_LLM_API_PROVIDER);
    g_autofree char *gemini_key = trimmed(settings, SETTING_GEMINI_API_KEY);
    choice->name = trimmed(settings, SETTING_LLM_MODEL_NAME);
    choice->key = trimmed(settings, SETTING_LLM_API_KEY);
    if (settings_forbid_llm(settings))
        *why_not = "the model is set to off";
    else if (!provider && !choice->name)
        *why_not = choice->key || gemini_key ? "a key alone chooses none; " HOW_TO_CHOOSE : "none is configured";
    if (*why_not)
        return true;
    if (!choose_provider(choice, provider, settings, error))
        return false;
    if (choice->provider == &provider_gemini && gemini_key) {
        g_free(choice->key);
        choice->key = g_steal_pointer(&gemini_key);
    }
    g_autofree char *written = choice->name;
    choice->name = !written                                 ? price_default_model(choice->provider->name, error)
                   : maker_of(written) == &provider_command ? g_ascii_strdown(written, -1)
                                                            : g_strdup(written);
    return choice->name && locate(choice, settings, why_not, error) && (*why_not || tune(choice, settings, error));
}

bool llm_choose(const Settings *settings, LlmChoice **choice, char **why_not, GError **error)
{
    g_autoptr(LlmChoice) chosen = g_new0(LlmChoice, 1);
    const char *reason = NULL;
    *choice = NULL;
    if (!fill(chosen, settings, &reason, error))
        return false;
    if (why_not)
        *why_not = g_strdup(reason);
    if (!reason)
        *choice = g_steal_pointer(&chosen);
    return true;
}

char *llm_recipient(const Settings *settings)
{
    g_autoptr(LlmChoice) choice = g_new0(LlmChoice, 1);
    const char *why_not = NULL;
    fill(choice, settings, &why_not, NULL);
    return g_steal_pointer(&choice->recipient);
}

bool llm_check(const Settings *settings, GError **error)
{
    g_autoptr(LlmChoice) choice = NULL;
    return llm_choose(settings, &choice, NULL, error) && (!choice || prompts_check(error));
}

void llm_note_absence(const Settings *settings)
{
    g_autofree char *why_not = NULL;
    g_autoptr(LlmChoice) choice = NULL;
    if (llm_choose(settings, &choice, &why_not, NULL) && !choice)
        log_info("no language model is used: %s", why_not);
}

bool llm_announce(const Settings *settings, LlmChoice **choice, GError **error)
{
    g_autoptr(LlmChoice) chosen = NULL;
    if (choice)
        *choice = NULL;
    if (!llm_choose(settings, &chosen, NULL, error))
        return false;
    if (!chosen)
        return true;
    if (!prompts_check(error) || (chosen->transcripts && !make_directory(chosen->transcripts, 0700, error)))
        return false;
    g_autofree char *ceiling = g_strdup_printf(", for at most $%g", chosen->ceiling_usd);
    log_info("where the free methods fail, code goes to the model %s at %s%s", chosen->name, chosen->address,
             isinf(chosen->ceiling_usd) ? "" : ceiling);
    if (chosen->transcripts)
        log_info("DEBUG_MODE: its prompts, answers and scripts are kept in %s", chosen->transcripts);
    if (choice)
        *choice = g_steal_pointer(&chosen);
    return true;
}

void llm_choice_free(LlmChoice *choice)
{
    if (!choice)
        return;
    g_free(choice->name);
    g_free(choice->key);
    g_free(choice->address);
    g_free(choice->recipient);
    g_free(choice->effort);
    g_free(choice->transcripts);
    g_free(choice);
}
