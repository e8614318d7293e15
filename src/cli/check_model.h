/* aafl check's word on the language model. */
#pragma once

#include "cli/check_host.h"

/* With `ask`, the model gets one small question. */
void check_model(Verdicts *verdicts, const char *subject, const Settings *settings, bool ask);
