/* What is asked of an LLM, and what comes of it. */
#pragma once

#include "common/base/json_helpers.h"

#define LLM_MAX_QUESTION_BYTES 190000 /* below the size at which providers raise their prices */
#define LLM_MAX_REPLY_BYTES (4 << 20)

typedef struct {
    const char *purpose; /* one word, for the ledger */
    const char *subject; /* the blocker or harness */
    const char *system;
    json_object *conversation; /* an array, from conversation_add(); the user speaks first and last */
} LlmQuestion;

/* The text may be any bytes. */
void conversation_add(json_object *conversation, bool from_llm, const char *text);
/* The first question, the end of the latest answer and the complaint, so that it does not grow with its repairs. */
json_object *conversation_for_repair(json_object *asked, const char *answer, size_t most_bytes, const char *complaint);

/* The names are stored. */
enum llm_outcome {
    LLM_ANSWERED,
    LLM_REFUSED,
    LLM_TRUNCATED, /* by the limit on output tokens */
    LLM_EMPTY,
    LLM_OVERSIZED, /* the reply */
    LLM_TOO_LONG,  /* the question */
    /* These are tried again before they count. */
    LLM_RATE_LIMITED,
    LLM_SERVER_ERROR,
    LLM_UNREACHABLE,
    LLM_TIMED_OUT,
    LLM_MALFORMED,
    /* Asking again cannot help. */
    LLM_REJECTED, /* the key, the model's name or the request */
    LLM_QUOTA_EXHAUSTED,
    LLM_CEILING_REACHED,
    LLM_ABANDONED, /* its answer was no longer wanted */
};

const char *llm_outcome_name(enum llm_outcome outcome);

/* Whether it is the service that failed, so that another question would fare no better now. */
static inline bool llm_outcome_is_outage(enum llm_outcome outcome)
{
    return outcome >= LLM_RATE_LIMITED;
}

typedef struct {
    enum llm_outcome outcome;
    char *text;   /* UTF-8, never NULL */
    char *detail; /* of any other outcome than LLM_ANSWERED; may be NULL */
    int64_t input_tokens, output_tokens;
    double cost_usd;
} LlmAnswer;

void llm_answer_free(LlmAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LlmAnswer, llm_answer_free)

/* "refused: DETAIL". */
char *llm_answer_describe(const LlmAnswer *answer);

typedef struct {
    char *language; /* in lower case; "" for none */
    char *content;
} AnswerBlock;

/* An array that owns its AnswerBlocks: the closed ``` blocks of a text. */
GPtrArray *answer_blocks(const char *text);
