/* What an LLM is told about a blocker. */
#pragma once

#include "common/base/json_helpers.h"
#include "llm/blockers/answer_input.h"

typedef struct BlockerPrompt BlockerPrompt;

/* `context` is a `describe` job's result. The request has `blocker`, `tried` and `templates`. */
BlockerPrompt *blocker_prompt_new(json_object *context, const json_object *request, const char *recipient);
void blocker_prompt_free(BlockerPrompt *blocker_prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockerPrompt, blocker_prompt_free)

/* For the turns to come. */
void blocker_prompt_add_failure(BlockerPrompt *blocker_prompt, const LlmCandidate *candidate);
/* Whether the next question shows the machine code and its state: it has no source, or an answer has failed. */
bool blocker_prompt_has_details(const BlockerPrompt *blocker_prompt);
/* For an LLM with a small context. False if it cannot be made shorter. */
bool blocker_prompt_shorten(BlockerPrompt *blocker_prompt);

/* The question for one of a turn's candidates, counted from 0. */
char *blocker_prompt_render(const BlockerPrompt *blocker_prompt, unsigned candidate, unsigned candidates,
                            GError **error);
