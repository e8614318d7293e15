/*
 * Takes to the LLM the campaigns' questions about uncovered code and, beside those, the blockers that the solver failed
 * on, one at a time. That is mostly waiting, so it runs beside the workers and takes none of their cores.
 */
#pragma once

#include "campaign/solving/claim_attempt.h"

typedef struct LlmQueue LlmQueue;

LlmQueue *llm_queue_new(const AttemptContext *context);
void llm_queue_free(LlmQueue *llm_queue);

/* As attempt_renew(). */
void llm_queue_renew(LlmQueue *llm_queue);
bool llm_queue_is_busy(const LlmQueue *llm_queue);

/*
 * Asks the questions that wait in those campaigns, and claims a blocker. *claim is NULL if one is with the LLM already,
 * no LLM is chosen, or none is to be asked about now.
 */
bool llm_queue_claim(LlmQueue *llm_queue, const GArray *campaigns, Claim **claim, GError **error);
/* As attempt_start(). */
void llm_queue_start(LlmQueue *llm_queue, Claim *claim, const json_object *campaign);
