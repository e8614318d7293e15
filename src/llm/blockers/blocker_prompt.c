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

/*
 * Some sections are cut from the start, since their end is nearest to the branch, or most recent. Where there is
 * source, the details only distract, until an answer has failed.
 */
static const struct {
    const char *name;
    bool keeps_end, is_detail;
} sections[] = {{"input", false, false}, {"checks", true, false},    {"source", false, false},
                {"slice", false, true},  {"registers", false, true}, {"decompiled", false, true},
                {"pcode", true, true},   {"examples", false, false}, {"history", true, false}};

/*
 * A harvested template quotes another campaign's code, which may go only where that campaign sent its code. A starter
 * is a general recipe, and of use only for a check that has all of its traits.
 */
static bool is_shown(const json_object *template, Tags tags, const char *recipient, bool with_starters)
{
    if (g_strcmp0(json_text(template, "origin"), "starter") == 0)
        return with_starters && (tags_from_json(json_member(template, "tags")) & ~tags) == 0;
    return g_strcmp0(json_text(template, "origin"), "harvested") != 0 ||
           g_strcmp0(json_text(template, "recipient"), recipient) == 0;
}

static char *examples_of(json_object *templates, Tags tags, const char *recipient, bool with_starters)
{
    GString *text = g_string_new(NULL);
    json_each (template, templates) {
        if (!is_shown(template, tags, recipient, with_starters))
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
    g_autofree char *tag_list = g_strjoinv(", ", tags),
                    *examples = examples_of(templates, blocker->tags, recipient, false);
    g_autofree char *all_examples = examples_of(templates, blocker->tags, recipient, true);
    /* Why the solver gave up would only invite the LLM to do the same, so it hears just of its own last failure. */
    g_autofree char *failure =
        text_capture(json_text(request, "tried"), "the model found no input .*?\\(last: (.*)\\)");
    g_autofree char *tried = failure ? g_strconcat("An earlier answer failed: ", failure, NULL) : NULL;
    json_set_text(context, "tags", tag_list);
    json_set_text(context, "examples", examples);
    json_set_text(context, "all_examples", all_examples);
    json_set_text(context, "tried", tried);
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

bool blocker_prompt_has_details(const BlockerPrompt *blocker_prompt)
{
    return !text_matches(json_text(blocker_prompt->context, "source"), "<-- the branch") ||
           blocker_prompt->history->len > 0 || json_text(blocker_prompt->context, "tried");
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

char *blocker_prompt_render(const BlockerPrompt *blocker_prompt, unsigned candidate, unsigned candidates,
                            GError **error)
{
    g_autoptr(json_object) values = NULL;
    json_object_deep_copy(blocker_prompt->context, &values, NULL);
    json_set_text(values, "history", blocker_prompt->history->str);
    bool has_details = blocker_prompt_has_details(blocker_prompt);
    if (has_details)
        json_set_text(values, "examples", json_text(values, "all_examples"));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const char *text = has_details || !sections[i].is_detail ? json_text(values, sections[i].name) : NULL;
        g_autofree char *clipped = prompt_clip(text ? text : "", blocker_prompt->section_bytes, sections[i].keeps_end);
        json_set_text(values, sections[i].name, clipped);
    }
    json_set_integer(values, "candidate", candidate + 1);
    json_set_integer(values, "candidates", candidates);
    return prompt_render_sections("solve", values, error);
}
