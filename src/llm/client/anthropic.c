/* Anthropic's Messages, and its command, which reports in the same terms. */
#include "common/base/text.h"
#include "llm/client/provider.h"

static json_object *write_request(const LlmRequest *request)
{
    json_object *body = json_object_new_object();
    json_set_text(body, "model", request->model);
    json_set_text(body, "system", request->system);
    json_object_object_add(body, "messages", json_object_get(request->conversation));
    json_set_integer(body, "max_tokens", request->max_output_tokens);
    if (request->temperature >= 0)
        json_set_number(body, "temperature", request->temperature);
    if (request->effort)
        json_set_text(json_map(body, "output_config"), "effort", request->effort);
    return body;
}

static void read_usage_and_stop(const json_object *reply, ProviderReply *reading)
{
    const json_object *usage = json_member(reply, "usage");
    const char *stop = reply_text(reply, "stop_reason");
    reading->input_tokens = reply_count(usage, "input_tokens") + reply_count(usage, "cache_creation_input_tokens") +
                            reply_count(usage, "cache_read_input_tokens");
    reading->output_tokens = reply_count(usage, "output_tokens");
    reading->detail = reply_text(json_member(reply, "stop_details"), "category");
    reading->outcome = g_strcmp0(stop, "refusal") == 0                                  ? LLM_REFUSED
                       : text_matches(stop, "max_tokens|model_context_window_exceeded") ? LLM_TRUNCATED
                                                                                        : LLM_ANSWERED;
}

static void read_message(json_object *reply, ProviderReply *reading)
{
    json_object *error = json_member(reply, "error");
    if (!json_object_is_type(json_member(reply, "content"), json_type_array)) {
        reading->detail = reply_text(error, "message");
        if (error && text_matches(json_line(error), "enforced_spend_limit_reached|credit balance is too low"))
            reading->outcome = LLM_QUOTA_EXHAUSTED;
        else if (text_matches(reading->detail, "prompt is too long"))
            reading->outcome = LLM_TOO_LONG;
        return;
    }
    read_usage_and_stop(reply, reading);
    json_each (block, json_member(reply, "content"))
        if (g_strcmp0(reply_text(block, "type"), "text") == 0 && reply_text(block, "text"))
            g_string_append(reading->text, reply_text(block, "text"));
}

static enum llm_outcome command_failure(const json_object *reply, const char *message)
{
    int64_t status = json_integer(reply, "api_error_status");
    if (g_strcmp0(reply_text(reply, "subtype"), "error_max_budget_usd") == 0)
        return LLM_CEILING_REACHED;
    if (text_matches(message, "(?i)(usage|spend|weekly|session|your) limit|credit balance"))
        return LLM_QUOTA_EXHAUSTED;
    if (text_matches(message, "(?i)prompt is too long"))
        return LLM_TOO_LONG;
    if (text_matches(message, "(?i)output token maximum"))
        return LLM_TRUNCATED;
    if (status == 429)
        return LLM_RATE_LIMITED;
    return status >= 500 || g_strcmp0(reply_text(reply, "subtype"), "error_during_execution") == 0 ? LLM_SERVER_ERROR
                                                                                                   : LLM_REJECTED;
}

static void read_result(json_object *reply, ProviderReply *reading)
{
    if (!reply_text(reply, "subtype"))
        return;
    read_usage_and_stop(reply, reading);
    if (json_member(reply, "total_cost_usd") || json_member(reply, "api_error_status"))
        reading->cost_usd = CLAMP(json_number(reply, "total_cost_usd"), 0, 1e6);
    const char *result = reply_text(reply, "result");
    /* A failure of the service has the subtype "success". */
    if (!json_flag(reply, "is_error")) {
        g_string_append(reading->text, result ? result : "");
        return;
    }
    reading->detail = result ? result : json_object_get_string(reply_first(reply, "errors"));
    if (reading->outcome != LLM_REFUSED)
        reading->outcome = command_failure(reply, reading->detail);
}

const Provider provider_anthropic = {
    .name = "anthropic",
    .models = "(?i)\\Aclaude-",
    .host = "https://api.anthropic.com",
    .version = "/v1",
    .route = "/messages",
    .key_header = "x-api-key: ",
    .other_header = "anthropic-version: 2023-06-01",
    .write = write_request,
    .read = read_message,
};

const Provider provider_command = {"claude-cli", "(?i)\\A(sonnet|opus|haiku)\\z", .write = write_request,
                                   .read = read_result};
