/*
 * Takes the blockers that the solver failed on to the LLM, one at a time. That is mostly waiting, so it runs beside the
 * workers and takes none of their cores.
 */
#pragma once

#include "campaign/solving/claim_attempt.h"

typedef struct LlmQueue LlmQueue;

LlmQueue *llm_queue_new(const AttemptContext *context);
void llm_queue_free(LlmQueue *llm_queue);

/* As attempt_renew(). */
void llm_queue_renew(LlmQueue *llm_queue);
bool llm_queue_is_busy(const LlmQueue *llm_queue);

/* *claim is NULL if the queue is busy, no LLM is chosen, or those campaigns have nothing to ask. */
bool llm_queue_claim(LlmQueue *llm_queue, const GArray *campaigns, const char *owner, Claim **claim, GError **error);
/* As attempt_start(). */
void llm_queue_start(LlmQueue *llm_queue, Claim *claim, const json_object *campaign);
