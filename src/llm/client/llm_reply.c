#include "llm/client/llm_reply.h"

#include <string.h>

#include "common/base/json_stream.h"
#include "common/base/lists.h"
#include "common/base/text.h"

#define MAX_DETAIL_CHARACTERS 300
#define SHORTEST_KEY 8 /* a shorter one is a local server's dummy, and may be an ordinary word */

static void remove_secret(GString *text, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_KEY)
        g_string_replace(text, secret, "[key]", 0);
}

/* A server may quote the request's headers, and a command its login. */
static char *without_key(const char *text, const char *key)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *clean = g_string_new(valid);
    remove_secret(clean, key);
    for (char **name = COMMAND_LOGINS; *name; name++)
        remove_secret(clean, g_getenv(*name));
    return g_string_free(clean, false);
}

static char *detail_of(const LlmChoice *choice, const Transfer *transfer, const ProviderReply *reading)
{
    /* These messages quote parts of the key. */
    if (transfer->status == 401)
        return g_strdup("HTTP status 401; check the key");
    const char *text = reading->detail                         ? reading->detail
                       : reading->outcome == transfer->outcome ? transfer->detail
                                                               : NULL;
    g_autofree char *clean = text ? without_key(text, choice->key) : NULL;
    return clean ? g_strdelimit(g_utf8_substring(clean, 0, MIN(g_utf8_strlen(clean, -1), MAX_DETAIL_CHARACTERS)),
                                "\r\n", ' ')
                 : NULL;
}

LlmAnswer *reply_read(const LlmChoice *choice, Transfer *transfer, double reserve_usd)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ProviderReply reading = {.outcome = transfer->outcome, .text = text, .cost_usd = -1, .retry_seconds = -1};
    g_autoptr(json_object) reply = transfer->outcome == LLM_OVERSIZED ? NULL : json_parse_bounded(transfer->reply->str);
    if (reply)
        choice->provider->read(reply, &reading);
    if (reading.outcome == LLM_ANSWERED && !text_matches(text->str, "\\S"))
        reading.outcome = LLM_EMPTY;
    transfer->retry_seconds = MAX(transfer->retry_seconds, reading.retry_seconds);

    LlmAnswer *answer = g_new(LlmAnswer, 1);
    *answer = (LlmAnswer){reading.outcome,
                          without_key(text->str, choice->key),
                          detail_of(choice, transfer, &reading),
                          reading.input_tokens,
                          reading.output_tokens,
                          reading.cost_usd};
    if (answer->cost_usd < 0)
        answer->cost_usd = reading.input_tokens > 0 && (reading.output_tokens > 0 || text->len == 0)
                               ? price_of(choice->price, reading.input_tokens, reading.output_tokens)
                           : transfer->unbilled ? 0
                                                : reserve_usd;
    return answer;
}
