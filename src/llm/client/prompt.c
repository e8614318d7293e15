#include "llm/client/prompt.h"

#include <string.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/text.h"
#include "common/config/assignments.h"

#define PLACEHOLDER "\\{\\{ *(\\w+) *\\}\\}"

static char *read_shipped(const char *file, GError **error)
{
    g_autofree char *path = path_of_shipped(file, error);
    return path ? config_read_file(path, error) : NULL;
}

static char *member_named(const GMatchInfo *match)
{
    g_autofree char *written = g_match_info_fetch(match, 1);
    return g_ascii_strdown(written, -1);
}

static gboolean put_value(const GMatchInfo *match, GString *result, void *values)
{
    g_autofree char *member = member_named(match);
    const char *text = json_object_get_string(json_member(values, member));
    g_string_append(result, text ? text : "");
    return false;
}

char *prompt_render(const char *name, const json_object *values, GError **error)
{
    g_autofree char *file = g_strdup_printf("prompts/%s.md", name);
    g_autofree char *own = path_of_configuration(file);
    g_autofree char *text =
        g_file_test(own, G_FILE_TEST_EXISTS) ? config_read_file(own, error) : read_shipped(file, error);
    return text ? g_regex_replace_eval(text_regex(PLACEHOLDER), g_strstrip(text), -1, 0, 0, put_value, (void *)values,
                                       error)
                : NULL;
}

char *prompt_render_sections(const char *name, const json_object *values, GError **error)
{
    g_autofree char *text = prompt_render(name, values, error);
    return text ? g_regex_replace_literal(text_regex("^## .*\\n\\s*(```\\w*\\s*```\\s*)?(?=^## )"), text, -1, 0, "", 0,
                                          error)
                : NULL;
}

char *prompt_clip(const char *text, size_t most_bytes, bool keeps_end)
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

static bool check_own(const char *name, GError **error)
{
    g_autofree char *file = g_strconcat("prompts/", name, NULL);
    g_autofree char *own = path_of_configuration(file);
    g_autofree char *shipped = read_shipped(file, NULL);
    if (!shipped)
        return fail_usage(error, "%s replaces no prompt; name it like one of those that aafl ships", own);
    g_autofree char *text = config_read_file(own, error);
    if (!text)
        return false;
    if (!*g_strstrip(text))
        return fail_usage(error, "%s is empty; remove it, or write the prompt", own);
    text_each_match (match, text, PLACEHOLDER) {
        g_autofree char *member = member_named(match);
        g_autofree char *placeholder = g_strdup_printf("{{%s}}", member);
        if (!strstr(shipped, placeholder))
            return fail_usage(error, "%s uses %.80s; only the names in the shipped prompt are filled in", own,
                              placeholder);
    }
    return true;
}

bool prompts_check(GError **error)
{
    g_autofree char *directory = path_of_configuration("prompts");
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (text_matches(name, "(?i)\\A[^.].*\\.md\\z") && !check_own(name, error))
            return false;
    return true;
}
