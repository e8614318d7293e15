/* What differs between the services that offer models. */
#pragma once

#include "llm/client/llm_answer.h"

/* One request. */
typedef struct {
    const char *model, *effort; /* the effort may be NULL */
    double temperature;         /* negative for none */
    int64_t max_output_tokens;
    const char *system;
    json_object *conversation;
} LlmRequest;

/* What a provider makes of a reply. The texts are borrowed from it. */
typedef struct {
    enum llm_outcome outcome; /* comes preset, from the status */
    GString *text;
    const char *detail;
    int64_t input_tokens, output_tokens;
    double cost_usd;      /* if the reply says; preset to -1 */
    double retry_seconds; /* likewise */
} ProviderReply;

typedef struct {
    const char *name;
    const char *models; /* a pattern for the names of its own; or NULL */
    /* Its URL is these three. MODEL in the route is the model's name; a command has no route. */
    const char *host, *version, *route;
    bool any_path;
    const char *key_header; /* the key follows it */
    const char *other_header;
    json_object *(*write)(const LlmRequest *request);
    void (*read)(json_object *reply, ProviderReply *reading);
} Provider;

extern const Provider provider_openai, provider_local, provider_gemini, provider_anthropic, provider_command;

/* A text member, and NULL for one of another type: a reply may have any shape. */
static inline const char *reply_text(const json_object *object, const char *key)
{
    json_object *member = json_member(object, key);
    return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : NULL;
}

static inline json_object *reply_first(const json_object *object, const char *key)
{
    json_object *array = json_member(object, key);
    return json_count(array) ? json_object_array_get_idx(array, 0) : NULL;
}

static inline int64_t reply_count(const json_object *object, const char *key)
{
    return CLAMP(json_integer(object, key), 0, G_MAXINT32);
}
