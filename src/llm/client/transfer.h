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

Transfer *transfer_new(CURLM *multi, double timeout_seconds);
void transfer_free(Transfer *transfer);
/* Only the first call counts. */
void transfer_end(Transfer *transfer, enum llm_outcome outcome, bool unbilled, const char *detail);
