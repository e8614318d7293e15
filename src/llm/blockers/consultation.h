/* The `consult` job of aafl-adviser: an LLM proposes inputs for one blocker, and the worker tries them. */
#pragma once

#include "llm/client/llm_client.h"

json_object *consult(json_object *request, Llm *llm, const Settings *settings, GError **error);
