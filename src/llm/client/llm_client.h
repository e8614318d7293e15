/* Asks a model: several questions at once, with retries, within the ceiling. Calls block. */
#pragma once

#include "llm/client/cost_ledger.h"

#define MODEL_MAX_TRIES 4          /* of one question */
#define MODEL_MAX_WAIT_SECONDS 120 /* a service that asks for a longer wait is not tried again */

typedef struct Model Model;

/* Borrows both. At the deadline, which may be INFINITY, every question is abandoned. */
Model *model_new(const ModelChoice *choice, Ledger *ledger, double deadline);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Gets the answer to one question. After it returns false, no further answer is wanted. */
typedef bool (*AnswerFunc)(unsigned index, const ModelAnswer *answer, void *data);

/* Answers are given as they come. Requests that are no longer wanted get a short while to say what they cost. */
void model_ask_all(Model *model, const ModelQuestion *questions, unsigned count, AnswerFunc func, void *data);
/* Never NULL. */
ModelAnswer *model_ask(Model *model, const ModelQuestion *question);

/* Since model_new(). */
typedef struct {
    unsigned calls;
    unsigned heard; /* those that were no outage */
    int64_t input_tokens, output_tokens;
    double cost_usd;
    char *outage; /* of the last question, described; else NULL */
    enum model_outcome outage_outcome;
    double wait_seconds; /* that the service asked for, where no try followed */
} ModelTotals;

const ModelTotals *model_totals(const Model *model);

/* With DEBUG_MODE, saves a text beside the prompts and answers. `kind` ends its name, as in "script.smt2". */
void model_keep(Model *model, const char *kind, const char *text);
