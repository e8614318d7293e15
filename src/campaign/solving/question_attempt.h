/* One batch of a campaign's questions about uncovered code, while this solver's LLM has them. */
#pragma once

#include "campaign/solving/claim_attempt.h"

typedef struct QuestionAttempt QuestionAttempt;

/* Takes the claim, which is from store_questions_claim(). */
QuestionAttempt *question_attempt_start(const AttemptContext *context, int64_t campaign, json_object *claim);
/* Gives back the questions that have no answer. */
void question_attempt_free(QuestionAttempt *attempt);

/* These two are as for an Attempt. */
bool question_attempt_renew(QuestionAttempt *attempt);
const char *question_attempt_outage(const QuestionAttempt *attempt, double *wait_seconds);
