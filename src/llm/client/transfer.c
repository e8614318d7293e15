#include "llm/client/transfer.h"

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"

Transfer *transfer_start(CURLM *multi, const LlmChoice *choice, const LlmRequest *request, double budget_usd)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.reply = g_string_new(NULL),
                           .diagnostics = g_string_new(NULL),
                           .deadline = seconds_now() + choice->timeout_seconds,
                           .retry_seconds = -1,
                           .should_retry = -1,
                           .multi = multi};
    if (choice->provider->route)
        http_start(transfer, choice, request);
    else
        command_start(transfer, choice, request, budget_usd);
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    if (!transfer)
        return;
    if (transfer->easy)
        curl_multi_remove_handle(transfer->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    child_free(transfer->child);
    if (transfer->directory)
        remove_tree(transfer->directory);
    g_free(transfer->directory);
    g_string_free(transfer->reply, true);
    g_string_free(transfer->diagnostics, true);
    g_free(transfer->detail);
    g_free(transfer);
}

void transfer_end(Transfer *transfer, enum llm_outcome outcome, bool unbilled, const char *detail)
{
    if (transfer->ended)
        return;
    transfer->ended = true;
    transfer->outcome = outcome;
    transfer->unbilled = unbilled;
    transfer->detail = g_strdup(detail);
}

void transfers_poll(CURLM *multi, const GPtrArray *transfers, double seconds)
{
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(struct curl_waitfd));
    each_of (const Transfer, transfer, transfers) {
        seconds = transfer->ended ? 0 : MIN(seconds, transfer->deadline - seconds_now());
        const Child *child = transfer->child;
        for (int i = 0; child && i < 3; i++) {
            struct curl_waitfd wanted = {(int[]){child->pidfd, child->out, child->err}[i], CURL_WAIT_POLLIN, 0};
            if (wanted.fd >= 0)
                g_array_append_val(others, wanted);
        }
    }
    curl_multi_poll(multi, (struct curl_waitfd *)others->data, others->len, (int)(CLAMP(seconds, 0, 1) * 1000) + 1,
                    NULL);
    http_collect(multi);
    each_of (Transfer, transfer, transfers) {
        if (transfer->child)
            command_collect(transfer);
        if (seconds_now() >= transfer->deadline)
            transfer_end(transfer, LLM_TIMED_OUT, false, "no answer came within LLM_TIMEOUT_SECONDS");
    }
}
