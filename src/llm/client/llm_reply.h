/* From an ended transfer to an answer. For src/llm/client only. */
#pragma once

#include "llm/client/transfer.h"

/* A call that is not known to be cheaper costs `reserve_usd`. The transfer's retry_seconds is brought up to date. */
LlmAnswer *reply_read(const LlmChoice *choice, Transfer *transfer, double reserve_usd);
