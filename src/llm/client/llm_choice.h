/* Which model the settings choose, if any. */
#pragma once

#include "common/config/settings.h"
#include "llm/client/prices.h"
#include "llm/client/provider.h"

typedef struct ModelChoice {
    const Provider *provider;
    char *name;
    char *key;          /* NULL for none */
    char *address;      /* the URL to post to, or the command's path */
    char *effort;       /* NULL for the model's own */
    double temperature; /* negative for the model's own */
    int64_t max_output_tokens;
    double timeout_seconds;
    double ceiling_usd; /* INFINITY for none */
    bool priced;
    Price price;
    char *transcripts; /* DEBUG_MODE's directory, else NULL */
} ModelChoice;

/* Without a model, *choice is NULL and *why_not (optional) says why. A usage error for settings that cannot work. */
bool model_choose(const Settings *settings, ModelChoice **choice, char **why_not, GError **error);
/* Whether those settings, and the prompts, can work. */
bool model_check(const Settings *settings, GError **error);
/* For the start of a program: both, and the log says what was chosen. `choice` may be NULL. */
bool model_announce(const Settings *settings, ModelChoice **choice, GError **error);
/* Logs why there is none, if so. It comes once the work has begun, so that a refusal stays one line. */
void model_note_absence(const Settings *settings);

void model_choice_free(ModelChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelChoice, model_choice_free)

/* LLM_CEILING_USD, or INFINITY. */
double model_ceiling(const Settings *settings);
