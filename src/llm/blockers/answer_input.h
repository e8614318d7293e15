/* From an LLM's answer to an input. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum candidate_form { FORM_SCRIPT, FORM_HEX, FORM_PATCH, FORM_TEXT };

typedef struct {
    enum candidate_form form;
    char *block;   /* as the LLM wrote it; NULL if the answer has none */
    GBytes *input; /* NULL after a problem */
    char *problem;
    bool repairable; /* the problem is one of writing, not of reasoning */
} LlmCandidate;

/* Finds the answer's block and, unless that is a script, makes the input from it and the present one. */
LlmCandidate *llm_candidate_read(const char *answer, GBytes *present);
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
