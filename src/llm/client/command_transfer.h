/* A request through the command of claude-cli. */
#pragma once

#include "llm/client/transfer.h"

void command_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request, double budget_usd);
void command_collect(Transfer *transfer);
