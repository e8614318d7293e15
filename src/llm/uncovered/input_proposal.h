/* The `propose` job of aafl-adviser: an LLM answers questions about uncovered code with inputs. It runs no target. */
#pragma once

#include "llm/client/llm_client.h"

json_object *llm_propose_inputs(json_object *request, Llm *llm, const Settings *settings, GError **error);
