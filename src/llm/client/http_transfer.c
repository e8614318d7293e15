#include "llm/client/http_transfer.h"

#include <time.h>

#include "common/base/text.h"

#define CONNECT_SECONDS 10L

static size_t on_bytes(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    Transfer *transfer = data;
    if (size > LLM_MAX_REPLY_BYTES - transfer->reply->len) {
        transfer_end(transfer, LLM_OVERSIZED, false, "the reply is larger than 4 MiB");
        return 0;
    }
    g_string_append_len(transfer->reply, bytes, (gssize)size);
    return size;
}

static void add_header(Transfer *transfer, const char *start, const char *rest)
{
    g_autofree char *line = start && rest ? g_strconcat(start, rest, NULL) : NULL;
    if (line)
        transfer->headers = curl_slist_append(transfer->headers, line);
}

void http_start(Transfer *transfer, const LlmChoice *choice, const LlmRequest *request)
{
    g_autoptr(json_object) body = choice->provider->write(request);
    add_header(transfer, "Content-Type: ", "application/json");
    add_header(transfer, "Expect:", "");
    add_header(transfer, choice->provider->key_header, choice->key);
    add_header(transfer, choice->provider->other_header, "");
    /* Redirections are not followed, so the key goes to this address alone. */
    CURL *easy = transfer->easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, choice->address);
    if (text_matches(choice->address, "(?i)://(localhost|127(\\.\\d+){3}|\\[::1\\])[:/]"))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, json_line(body));
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "aafl/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    /* libcurl would send a request again by itself if a reused connection died, and the ledger would not know. */
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    CURLMcode added = curl_multi_add_handle(transfer->multi, easy);
    if (added != CURLM_OK)
        transfer_end(transfer, LLM_UNREACHABLE, true, curl_multi_strerror(added));
}

static const char *header_of(CURL *easy, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

/* CURLINFO_RETRY_AFTER would drop a fraction. */
static double retry_seconds(CURL *easy)
{
    const char *text = header_of(easy, "retry-after-ms");
    if (text_matches(text, "\\A[\\d.]+\\z"))
        return g_ascii_strtod(text, NULL) / 1000;
    text = header_of(easy, "retry-after");
    if (text_matches(text, "\\A[\\d.]+\\z"))
        return g_ascii_strtod(text, NULL);
    time_t date = text ? curl_getdate(text, NULL) : -1;
    return date < 0 ? -1 : MAX(difftime(date, time(NULL)), 0);
}

static enum llm_outcome outcome_of_status(long status)
{
    if (status == 429)
        return LLM_RATE_LIMITED;
    if (status == 408 || status == 409 || status >= 500)
        return LLM_SERVER_ERROR;
    return status == 402   ? LLM_QUOTA_EXHAUSTED
           : status == 413 ? LLM_TOO_LONG
           : status >= 300 ? LLM_REJECTED
                           : LLM_MALFORMED;
}

static void conclude(Transfer *transfer, CURLcode result)
{
    long sent = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_REQUEST_SIZE, &sent);
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &transfer->status);
    transfer->retry_seconds = retry_seconds(transfer->easy);
    const char *advice = header_of(transfer->easy, "x-should-retry");
    transfer->should_retry = advice ? g_str_equal(advice, "true") : -1;
    if (transfer->status >= 300) {
        g_autofree char *detail = g_strdup_printf("HTTP status %ld", transfer->status);
        /* A gateway that gave up does not know what the service behind it went on to do. */
        bool gave_up =
            transfer->status == 502 || transfer->status == 504 || transfer->status == 520 || transfer->status == 524;
        transfer_end(transfer, outcome_of_status(transfer->status), !gave_up, detail);
    } else if (result != CURLE_OK) {
        transfer_end(transfer, sent ? LLM_MALFORMED : LLM_UNREACHABLE, !sent, curl_easy_strerror(result));
    } else {
        transfer_end(transfer, LLM_MALFORMED, false, "the reply is not what the provider's interface describes");
    }
}

void http_collect(CURLM *multi)
{
    int count = 0;
    curl_multi_perform(multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(multi, &count));) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        conclude((Transfer *)transfer, message->data.result);
    }
}
