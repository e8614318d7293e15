#include "llm/client/transfer.h"

#include "common/base/duration.h"
#include "common/base/files.h"

Transfer *transfer_new(CURLM *multi, double timeout_seconds)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.reply = g_string_new(NULL),
                           .diagnostics = g_string_new(NULL),
                           .deadline = seconds_now() + timeout_seconds,
                           .retry_seconds = -1,
                           .should_retry = -1,
                           .multi = multi};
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
