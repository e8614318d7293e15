/* From an LLM's answer to an input. */
#pragma once

#include "llm/client/llm_answer.h"

enum candidate_form { FORM_SCRIPT, FORM_HEX, FORM_PATCH, FORM_TEXT };

typedef struct {
    enum candidate_form form;
    char *block;   /* as the LLM wrote it; NULL if the answer has none */
    GBytes *input; /* NULL after a problem */
    char *problem;
    bool repairable; /* the problem is one of writing, not of reasoning */
} LlmCandidate;

/* Unless the block is a script, makes the input from it and the present one. NULL for a block of another language. */
LlmCandidate *llm_candidate_of_block(const AnswerBlock *block, GBytes *present);
/* An array that owns those of an answer, the last first. Without any block, it has one that says so. */
GPtrArray *llm_candidates_read(const char *answer, GBytes *present, unsigned most);
/* An array that owns its GBytes: the keywords of a `dictionary` block. It is empty for any other. */
GPtrArray *llm_tokens_of_block(const AnswerBlock *block);
void llm_candidate_free(LlmCandidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LlmCandidate, llm_candidate_free)

void llm_candidate_fail(LlmCandidate *candidate, bool repairable, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Takes the bytes, unless the target cannot be given them. */
void llm_candidate_take(LlmCandidate *candidate, GByteArray *bytes);
/* The block in its fence, cut to about that many bytes. */
char *llm_candidate_quote(const LlmCandidate *candidate, size_t most_bytes);

/* A copy to change. */
GByteArray *input_copy(GBytes *input);
/* New bytes are zeros. */
void input_resize(GByteArray *bytes, size_t size);
