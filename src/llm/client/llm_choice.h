/* Which LLM the settings choose, if any. */
#pragma once

#include "common/config/settings.h"
#include "llm/client/prices.h"
#include "llm/client/provider.h"

typedef struct LlmChoice {
    const Provider *provider;
    char *name;
    char *key;          /* NULL for none */
    char *address;      /* the URL to post to, or the command's path */
    char *recipient;    /* see llm_recipient() */
    char *effort;       /* NULL for the LLM's own */
    double temperature; /* negative for the LLM's own */
    int64_t max_output_tokens;
    double timeout_seconds;
    double ceiling_usd; /* INFINITY for none */
    bool priced;
    Price price;
    char *transcripts; /* DEBUG_MODE's directory, else NULL */
} LlmChoice;

/* Without an LLM, *choice is NULL and *why_not (optional) says why. A usage error for settings that cannot work. */
bool llm_choose(const Settings *settings, LlmChoice **choice, char **why_not, GError **error);
/*
 * Who gets the code under these settings: a host's name, "localhost" or "claude-cli". NULL if they ask for no LLM. They
 * may ask for one that only another host has the key or the command for.
 */
char *llm_recipient(const Settings *settings);
/* Whether those settings, and the prompts, can work. */
bool llm_check(const Settings *settings, GError **error);
/* For the start of a program: llm_check() and llm_choose(), and the log says what was chosen. `choice` may be NULL. */
bool llm_announce(const Settings *settings, LlmChoice **choice, GError **error);
/* Logs why no LLM is used, if so. Call it once the work has begun, so that a refusal stays one line. */
void llm_note_absence(const Settings *settings);

void llm_choice_free(LlmChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LlmChoice, llm_choice_free)
