/* Asks the LLM one question about an arena. */
#pragma once

#include "llm/client/llm_client.h"

/* One question, from the prompt of that name. The text is empty unless the LLM answered. */
char *ask_single_question(Llm *llm, const json_object *request, const char *prompt, json_object *values,
                          GError **error);
