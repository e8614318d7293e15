/* A request over HTTP. */
#pragma once

#include "llm/client/transfer.h"

void http_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request);
void http_collect(CURLM *multi);
