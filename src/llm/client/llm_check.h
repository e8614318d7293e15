/* The `check` job: one small question, to see whether the LLM answers. */
#pragma once

#include "llm/client/llm_client.h"

json_object *llm_check_job(json_object *request, Llm *llm, const Settings *settings, GError **error);
