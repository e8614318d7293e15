#include "llm/client/llm_answer.h"

#include <string.h>

void conversation_add(json_object *conversation, bool from_llm, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object *message = json_append_map(conversation);
    json_set_text(message, "role", from_llm ? "assistant" : "user");
    json_set_text(message, "content", valid);
}

json_object *conversation_for_repair(json_object *asked, const char *answer, size_t most_bytes, const char *complaint)
{
    size_t size = strlen(answer);
    json_object *conversation = json_object_new_array();
    json_object_array_add(conversation, json_object_get(json_object_array_get_idx(asked, 0)));
    conversation_add(conversation, true, *answer ? answer + size - MIN(size, most_bytes) : "...");
    conversation_add(conversation, false, complaint);
    return conversation;
}

const char *llm_outcome_name(enum llm_outcome outcome)
{
    static const char *const names[] = {"answered",  "refused",      "truncated",       "empty",           "oversized",
                                        "too_long",  "rate_limited", "server_error",    "unreachable",     "timed_out",
                                        "malformed", "rejected",     "quota_exhausted", "ceiling_reached", "abandoned"};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == LLM_ABANDONED + 1);
    return names[outcome];
}

void llm_answer_free(LlmAnswer *answer)
{
    if (!answer)
        return;
    g_free(answer->text);
    g_free(answer->detail);
    g_free(answer);
}

char *llm_answer_describe(const LlmAnswer *answer)
{
    g_autofree char *name = g_strdelimit(g_strdup(llm_outcome_name(answer->outcome)), "_", ' ');
    return g_strjoin(": ", name, answer->detail, NULL);
}

static void answer_block_free(void *data)
{
    AnswerBlock *block = data;
    g_free(block->language);
    g_free(block->content);
    g_free(block);
}

GPtrArray *answer_blocks(const char *text)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func(answer_block_free);
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    g_autoptr(GString) content = g_string_new(NULL);
    g_autofree char *language = NULL; /* of the open block */
    for (char **line = lines; *line; line++) {
        const char *start = *line + strspn(*line, " \t");
        if (!g_str_has_prefix(start, "```")) {
            g_string_append_len(content, *line, (gssize)strcspn(*line, "\r"));
            g_string_append_c(content, '\n');
        } else if (!language) {
            language = g_strstrip(g_ascii_strdown(start + strspn(start, "`"), -1));
            g_string_truncate(content, 0);
        } else {
            AnswerBlock block = {g_steal_pointer(&language), g_strdup(content->str)};
            g_ptr_array_add(blocks, g_memdup2(&block, sizeof block));
        }
    }
    return blocks;
}
