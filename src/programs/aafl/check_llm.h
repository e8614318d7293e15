/* What aafl check says about the LLM. */
#pragma once

#include "programs/aafl/check_host.h"

/* With `ask`, the LLM gets one small question. */
void check_llm_settings(Verdicts *verdicts, const char *subject, const Settings *settings, bool ask);
