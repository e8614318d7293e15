/* OpenAI's chat completions, and the servers that imitate them. */
#include "common/base/text.h"
#include "llm/client/provider.h"

static json_object *write_openai(const LlmRequest *request)
{
    json_object *body = json_object_new_object();
    json_set_text(body, "model", request->model);
    json_object *messages = json_list(body, "messages"), *system = json_append_map(messages);
    json_set_text(system, "role", "system");
    json_set_text(system, "content", request->system);
    json_each (message, request->conversation)
        json_object_array_add(messages, json_object_get(message));
    json_set_integer(body, "max_completion_tokens", request->max_output_tokens);
    if (request->temperature >= 0)
        json_set_number(body, "temperature", request->temperature);
    if (request->effort)
        json_set_text(body, "reasoning_effort", request->effort);
    return body;
}

/* Ollama reads only the old name of the limit, and others refuse the two together. */
static json_object *write_local(const LlmRequest *request)
{
    json_object *body = write_openai(request);
    json_object_object_del(body, "max_completion_tokens");
    json_set_integer(body, "max_tokens", request->max_output_tokens);
    return body;
}

static void read_error(json_object *error, ProviderReply *reading)
{
    const char *type = reply_text(error, "type"), *code = reply_text(error, "code");
    reading->detail =
        json_object_is_type(error, json_type_string) ? json_object_get_string(error) : reply_text(error, "message");
    if (g_strcmp0(type, "insufficient_quota") == 0 ||
        text_matches(code, "insufficient_quota|balance_exhausted|(spend|usage)_limit_exceeded"))
        reading->outcome = LLM_QUOTA_EXHAUSTED;
    else if (g_strcmp0(type, "exceed_context_size_error") == 0 || g_strcmp0(code, "context_length_exceeded") == 0 ||
             text_matches(reading->detail, "(?i)context (length|size|window)"))
        reading->outcome = LLM_TOO_LONG;
    else if (text_matches(code, "\\A(invalid_prompt|content_filter|\\w+_policy\\w*)\\z"))
        reading->outcome = LLM_REFUSED;
}

static void read_reply(json_object *reply, ProviderReply *reading)
{
    json_object *choice = reply_first(reply, "choices"), *usage = json_member(reply, "usage");
    reading->input_tokens = reply_count(usage, "prompt_tokens");
    /* Some servers count reasoning only in the total. */
    reading->output_tokens =
        MAX(reply_count(usage, "completion_tokens"), reply_count(usage, "total_tokens") - reading->input_tokens);
    if (!choice) {
        read_error(json_member(reply, "error"), reading);
        return;
    }
    const json_object *message = json_member(choice, "message");
    const char *content = reply_text(message, "content"), *refusal = reply_text(message, "refusal");
    const char *finish = reply_text(choice, "finish_reason");
    g_string_append(reading->text, content ? content : "");
    reading->detail = refusal && *refusal ? refusal : NULL;
    reading->outcome = reading->detail || g_strcmp0(finish, "content_filter") == 0 ? LLM_REFUSED
                       : g_strcmp0(finish, "length") == 0                          ? LLM_TRUNCATED
                                                                                   : LLM_ANSWERED;
}

#define CHAT_COMPLETIONS                                                                                               \
    .version = "/v1", .route = "/chat/completions", .any_path = true, .key_header = "Authorization: Bearer ",          \
    .read = read_reply

const Provider provider_openai = {"openai", "(?i)\\A(gpt-\\d|chatgpt-|o\\d|ft:)", "https://api.openai.com",
                                  CHAT_COMPLETIONS, .write = write_openai};
const Provider provider_local = {"local", NULL, CHAT_COMPLETIONS, .write = write_local};
