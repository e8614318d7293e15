/* aafl check's word on the language model. */
#pragma once

#include "programs/aafl/check_host.h"

/* With `ask`, the model gets one small question. */
void check_llm_settings(Verdicts *verdicts, const char *subject, const Settings *settings, bool ask);
