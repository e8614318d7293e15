#include "llm/blockers/blocker_prompt.h"

#include <string.h>

#include "common/base/text.h"
#include "common/records/blocker.h"
#include "common/records/template.h"
#include "llm/client/prompt.h"

enum { MOST_SECTION_BYTES = 16000, LEAST_SECTION_BYTES = 300, QUOTED_BYTES = 1500 };

struct BlockerPrompt {
    json_object *context;
    GString *history;
    size_t section_bytes;
};

/* Some sections are cut from the start, since their end is nearest to the branch, or most recent. */
static const struct {
    const char *name;
    bool keeps_end;
} sections[] = {{"input", false},      {"checks", true}, {"source", false},   {"slice", false}, {"registers", false},
                {"decompiled", false}, {"pcode", true},  {"examples", false}, {"history", true}};

/* A harvested template quotes another campaign's code, which may go only where that campaign sent its code. */
static char *examples_of(json_object *templates, const char *recipient)
{
    GString *text = g_string_new(NULL);
    json_each (template, templates) {
        if (g_strcmp0(json_text(template, "origin"), "harvested") == 0 &&
            g_strcmp0(json_text(template, "recipient"), recipient) != 0)
            continue;
        const char *description = json_text(template, "description"), *example = json_text(template, "example");
        g_string_append_printf(text, "- %s\n", description && *description ? description : json_text(template, "name"));
        if (example && *example)
            g_string_append_printf(text, g_str_has_prefix(example, "```") ? "%s\n" : "```smt2\n%s\n```\n", example);
    }
    return g_string_free(text, false);
}

BlockerPrompt *blocker_prompt_new(json_object *context, const json_object *request, const char *recipient)
{
    g_auto(GStrv) tags = json_texts(json_member(request, "blocker"), "tags");
    g_autoptr(Blocker) blocker = blocker_from_json(json_member(request, "blocker"));
    g_autoptr(json_object) templates = templates_for_blocker(request, blocker->tags);
    g_autofree char *tag_list = g_strjoinv(", ", tags), *examples = examples_of(templates, recipient);
    json_set_text(context, "tags", tag_list);
    json_set_text(context, "examples", examples);
    json_share(context, request, "tried", NULL);
    BlockerPrompt *blocker_prompt = g_new(BlockerPrompt, 1);
    *blocker_prompt = (BlockerPrompt){json_object_get(context), g_string_new(NULL), MOST_SECTION_BYTES};
    return blocker_prompt;
}

void blocker_prompt_free(BlockerPrompt *blocker_prompt)
{
    if (!blocker_prompt)
        return;
    json_object_put(blocker_prompt->context);
    g_string_free(blocker_prompt->history, true);
    g_free(blocker_prompt);
}

void blocker_prompt_add_failure(BlockerPrompt *blocker_prompt, const LlmCandidate *candidate)
{
    g_autofree char *quote = llm_candidate_quote(candidate, QUOTED_BYTES);
    g_autofree char *entry = g_strdup_printf("%sThat failed: %s\n\n", quote, candidate->problem);
    if (candidate->block && !strstr(blocker_prompt->history->str, entry))
        g_string_append(blocker_prompt->history, entry);
}

bool blocker_prompt_shorten(BlockerPrompt *blocker_prompt)
{
    size_t longest = blocker_prompt->history->len;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        longest =
            MAX(longest, (size_t)json_object_get_string_len(json_member(blocker_prompt->context, sections[i].name)));
    blocker_prompt->section_bytes = MIN(blocker_prompt->section_bytes, longest) / 2;
    return blocker_prompt->section_bytes >= LEAST_SECTION_BYTES;
}

/* The cut falls at a line's end. Code is kept around its branch. */
static char *clip(const char *text, size_t most_bytes, bool keeps_end)
{
    size_t size = strlen(text);
    const char *branch = strstr(text, "<-- the branch\n");
    size_t end = keeps_end ? size : MIN(size, MAX(most_bytes, branch ? (size_t)(branch - text) + most_bytes / 4 : 0));
    const char *first = end > most_bytes ? strchr(text + end - most_bytes, '\n') : NULL;
    const char *start = first ? first + 1 : text + end - MIN(end, most_bytes);
    const char *last = end < size ? memrchr(text, '\n', end) : NULL;
    const char *stop = MAX(start, last ? last : text + end);
    return g_strchomp(g_strdup_printf("%s%.*s%s", start > text ? "...\n" : "", (int)(stop - start), start,
                                      end < size ? "\n..." : ""));
}

char *blocker_prompt_render(const BlockerPrompt *blocker_prompt, unsigned candidate, unsigned candidates,
                            GError **error)
{
    g_autoptr(json_object) values = NULL;
    json_object_deep_copy(blocker_prompt->context, &values, NULL);
    json_set_text(values, "history", blocker_prompt->history->str);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const char *text = json_text(values, sections[i].name);
        g_autofree char *clipped = clip(text ? text : "", blocker_prompt->section_bytes, sections[i].keeps_end);
        json_set_text(values, sections[i].name, clipped);
    }
    json_set_integer(values, "candidate", candidate + 1);
    json_set_integer(values, "candidates", candidates);
    g_autofree char *text = prompt_render("solve", values, error);
    /* A heading over nothing would only mislead. */
    return text ? g_regex_replace_literal(text_regex("^#+ .*\\n\\s*(```\\w*\\s*```\\s*)?(?=^#+ )"), text, -1, 0, "", 0,
                                          error)
                : NULL;
}
