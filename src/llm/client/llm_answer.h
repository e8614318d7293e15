/* What is asked of a model, and what comes of it. */
#pragma once

#include "common/base/json_helpers.h"

#define MODEL_MAX_QUESTION_BYTES 190000 /* below the size at which providers raise their prices */
#define MODEL_MAX_REPLY_BYTES (4 << 20)

typedef struct {
    const char *purpose; /* one word, for the ledger */
    const char *subject; /* the blocker or harness */
    const char *system;
    json_object *conversation; /* an array, from conversation_add(); the user speaks first and last */
} ModelQuestion;

/* The text may be any bytes. */
void conversation_add(json_object *conversation, bool from_model, const char *text);

/* The names are stored. */
enum model_outcome {
    MODEL_ANSWERED,
    MODEL_REFUSED,
    MODEL_TRUNCATED, /* by the limit on output tokens */
    MODEL_EMPTY,
    MODEL_OVERSIZED, /* the reply */
    MODEL_TOO_LONG,  /* the question */
    /* These are tried again before they count. */
    MODEL_RATE_LIMITED,
    MODEL_SERVER_ERROR,
    MODEL_UNREACHABLE,
    MODEL_TIMED_OUT,
    MODEL_MALFORMED,
    /* Asking again cannot help. */
    MODEL_REJECTED, /* the key, the model's name or the request */
    MODEL_QUOTA_EXHAUSTED,
    MODEL_CEILING_REACHED,
    MODEL_ABANDONED, /* its answer was no longer wanted */
};

const char *model_outcome_name(enum model_outcome outcome);

/* Whether it is the service that failed, so that another question would fare no better now. */
static inline bool model_outcome_is_outage(enum model_outcome outcome)
{
    return outcome >= MODEL_RATE_LIMITED;
}

typedef struct {
    enum model_outcome outcome;
    char *text;   /* UTF-8, never NULL */
    char *detail; /* of any other outcome than MODEL_ANSWERED; may be NULL */
    int64_t input_tokens, output_tokens;
    double cost_usd;
} ModelAnswer;

void model_answer_free(ModelAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelAnswer, model_answer_free)

/* "refused: DETAIL". */
char *model_answer_describe(const ModelAnswer *answer);

/* The content of the last ``` block whose language, in lower case, is one of `languages` ("" for none); else NULL.
 * *which (optional) gets its place among them. */
char *answer_block(const char *text, const char *const *languages, int *which);
