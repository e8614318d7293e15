/* The judge. Only a plain rejection with a reason counts as one. */
#pragma once

#include "llm/client/llm_client.h"

/* Reviews a harness or a finding. */
json_object *llm_review(json_object *request, Llm *llm, const Settings *settings, GError **error);
