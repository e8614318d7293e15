/* One request under way, over HTTP or through a command. For src/llm/client only. */
#pragma once

#include <curl/curl.h>

#include "common/spawn/child.h"
#include "llm/client/llm_choice.h"

/* The variables that the command of claude-cli logs in with. */
#define COMMAND_LOGINS WORDS("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")

typedef struct {
    GString *reply;
    double deadline;
    /* Once it has ended. */
    bool ended;
    enum llm_outcome outcome; /* as far as can be told without reading the reply */
    bool unbilled;            /* the service did no work for it */
    char *detail;
    long status;
    double retry_seconds; /* that the service asked for; else -1 */
    int should_retry;     /* 1 or 0 if it said; else -1 */

    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;

    Child *child;
    char *directory;
    GString *diagnostics;
} Transfer;

/* One that cannot start has ended. `budget_usd` is for a command, and may be INFINITY. */
Transfer *transfer_start(CURLM *multi, const LlmChoice *choice, const LlmRequest *request, double budget_usd);
void transfer_free(Transfer *transfer);

/* Moves the transfers on, and waits for at most that long for news of any. */
void transfers_poll(CURLM *multi, const GPtrArray *transfers, double seconds);

/* http_transfer.c and command_transfer.c */
void http_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request);
void http_collect(CURLM *multi);
void command_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request, double budget_usd);
void command_collect(Transfer *transfer);
void transfer_end(Transfer *transfer, enum llm_outcome outcome, bool unbilled, const char *detail);
