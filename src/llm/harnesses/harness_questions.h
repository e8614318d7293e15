/* The jobs of aafl-adviser for an arena. docs/worker.md gives their requests and results. */
#pragma once

#include "llm/client/llm_client.h"

/* harness_dialogue.c: talks with the model until it has a new draft of a harness, or the turns are used up. */
json_object *llm_write_harness(json_object *request, Llm *llm, const Settings *settings, GError **error);
/* target_choice.c: targets among a strategy's candidates; options for other builds. */
json_object *llm_choose_targets(json_object *request, Llm *llm, const Settings *settings, GError **error);
json_object *llm_choose_configurations(json_object *request, Llm *llm, const Settings *settings, GError **error);
/* harness_review.c: of a harness or a finding. */
json_object *llm_review(json_object *request, Llm *llm, const Settings *settings, GError **error);

/* single_question.c: one question, from the prompt of that name. The text is empty unless the model answered. */
char *ask_single_question(Llm *llm, const json_object *request, const char *prompt, json_object *values,
                          GError **error);
