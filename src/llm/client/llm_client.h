/* Asks an LLM: several questions at once, with retries, within the ceiling. Calls block. */
#pragma once

#include "llm/client/cost_ledger.h"

#define LLM_MAX_TRIES 4          /* of one question */
#define LLM_MAX_WAIT_SECONDS 120 /* a service that asks for a longer wait is not tried again */

typedef struct Llm Llm;

/* Borrows both. At the deadline, which may be INFINITY, every question is abandoned. */
Llm *llm_new(const LlmChoice *choice, Ledger *ledger, double deadline);
void llm_free(Llm *llm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Llm, llm_free)

/* Gets the answer to one question. After it returns false, no further answer is wanted. */
typedef bool (*AnswerFunc)(unsigned index, const LlmAnswer *answer, void *data);

/* Answers are given as they come. Requests that are no longer wanted get a short while to say what they cost. */
void llm_ask_all(Llm *llm, const LlmQuestion *questions, unsigned count, AnswerFunc func, void *data);
/* Never NULL. */
LlmAnswer *llm_ask(Llm *llm, const LlmQuestion *question);

/* Since llm_new(). */
typedef struct {
    unsigned calls;
    unsigned heard; /* calls that did not end in an outage */
    int64_t input_tokens, output_tokens;
    double cost_usd;
    char *outage; /* of the last question, described; else NULL */
    enum llm_outcome outage_outcome;
    double wait_seconds; /* that the service asked for, where no try followed */
} LlmTotals;

const LlmTotals *llm_totals(const Llm *llm);

/* With DEBUG_MODE, saves a text beside the prompts and answers. `kind` ends its name, as in "script.smt2". */
void llm_keep(Llm *llm, const char *kind, const char *text);
