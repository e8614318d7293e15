/* Sends each request over HTTP or through a command, as its provider needs. For src/llm/client only. */
#pragma once

#include "llm/client/transfer.h"

/* A transfer that cannot start comes back as ended. `budget_usd` is for a command, and may be INFINITY. */
Transfer *transport_start(CURLM *multi, const LlmChoice *choice, const LlmRequest *request, double budget_usd);
/* Waits for at most that long until a transfer has news, and takes in what has arrived. */
void transport_poll(CURLM *multi, const GPtrArray *transfers, double seconds);
