/* The LLM picks from lists that aafl made. Whatever else its answer holds is passed over. */
#pragma once

#include "llm/client/llm_client.h"

/* The first chooses among a strategy's candidates, and the second chooses options for other builds. */
json_object *llm_choose_targets(json_object *request, Llm *llm, const Settings *settings, GError **error);
json_object *llm_choose_configurations(json_object *request, Llm *llm, const Settings *settings, GError **error);
