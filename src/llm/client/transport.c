#include "llm/client/transport.h"

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "llm/client/command_transfer.h"
#include "llm/client/http_transfer.h"

Transfer *transport_start(CURLM *multi, const LlmChoice *choice, const LlmRequest *request, double budget_usd)
{
    Transfer *transfer = transfer_new(multi, choice->timeout_seconds);
    if (choice->provider->route)
        http_start(transfer, choice, request);
    else
        command_start(transfer, choice, request, budget_usd);
    return transfer;
}

void transport_poll(CURLM *multi, const GPtrArray *transfers, double seconds)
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
