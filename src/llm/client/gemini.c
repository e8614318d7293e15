/* Gemini's generateContent. */
#include "common/base/text.h"
#include "llm/client/provider.h"

static void set_parts(json_object *content, const char *text)
{
    json_set_text(json_append_map(json_list(content, "parts")), "text", text);
}

static json_object *write_request(const LlmRequest *request)
{
    json_object *body = json_object_new_object();
    set_parts(json_map(body, "systemInstruction"), request->system);
    json_each (message, request->conversation) {
        json_object *content = json_append_map(json_list(body, "contents"));
        json_set_text(content, "role", g_str_equal(json_text(message, "role"), "user") ? "user" : "model");
        set_parts(content, json_text(message, "content"));
    }
    json_object *config = json_map(body, "generationConfig");
    json_set_integer(config, "maxOutputTokens", request->max_output_tokens);
    if (request->temperature >= 0)
        json_set_number(config, "temperature", request->temperature);
    if (request->effort)
        json_set_text(json_map(config, "thinkingConfig"), "thinkingLevel",
                      text_matches(request->effort, "low|medium") ? request->effort : "high");
    return body;
}

static void read_error(const json_object *error, ProviderReply *reading)
{
    reading->detail = reply_text(error, "message");
    if (text_matches(reading->detail, "(?i)input token count.*exceeds"))
        reading->outcome = LLM_TOO_LONG;
    json_each (detail, json_member(error, "details")) {
        if (reply_text(detail, "retryDelay"))
            reading->retry_seconds = g_ascii_strtod(reply_text(detail, "retryDelay"), NULL);
        json_each (violation, json_member(detail, "violations"))
            if (text_matches(reply_text(violation, "quotaId"), "PerDay"))
                reading->outcome = LLM_QUOTA_EXHAUSTED;
    }
}

/* Google keeps adding reasons, so any that is not known to end an answer counts as a reply that went wrong. */
static enum llm_outcome outcome_of(const char *finish)
{
    if (!finish || g_str_equal(finish, "STOP"))
        return LLM_ANSWERED;
    if (text_matches(finish, "MAX_TOKENS|CONTINUATION"))
        return LLM_TRUNCATED;
    if (text_matches(finish, "SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII|LANGUAGE|ESCALATION|MODEL_ARMOR"))
        return LLM_REFUSED;
    return g_str_equal(finish, "PUP_LIMITED_DISABLED") ? LLM_REJECTED : LLM_MALFORMED;
}

static void read_reply(json_object *reply, ProviderReply *reading)
{
    reply = json_count(reply) ? json_object_array_get_idx(reply, 0) : reply;
    const json_object *usage = json_member(reply, "usageMetadata"), *candidate = reply_first(reply, "candidates");
    const char *blocked = reply_text(json_member(reply, "promptFeedback"), "blockReason");
    reading->input_tokens = reply_count(usage, "promptTokenCount") + reply_count(usage, "toolUsePromptTokenCount");
    reading->output_tokens = reply_count(usage, "candidatesTokenCount") + reply_count(usage, "thoughtsTokenCount");
    if (!candidate && !blocked) {
        read_error(json_member(reply, "error"), reading);
        return;
    }
    json_each (part, json_member(json_member(candidate, "content"), "parts"))
        if (reply_text(part, "text") && !json_flag(part, "thought"))
            g_string_append(reading->text, reply_text(part, "text"));
    const char *finish = reply_text(candidate, "finishReason");
    reading->outcome = blocked ? LLM_REFUSED : outcome_of(finish);
    reading->detail = blocked ? blocked : reading->outcome == LLM_ANSWERED ? NULL : finish;
}

const Provider provider_gemini = {
    .name = "gemini",
    .models = "(?i)\\A(models/)?gemini-",
    .host = "https://generativelanguage.googleapis.com",
    .version = "/v1beta",
    .route = "/models/MODEL:generateContent",
    .key_header = "x-goog-api-key: ",
    .write = write_request,
    .read = read_reply,
};
