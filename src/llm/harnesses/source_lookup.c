#include "llm/harnesses/source_lookup.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/library/source_tree.h"
#include "llm/harnesses/source_outline.h"

/* Models like to dress a line up as Markdown. */
#define REQUEST                                                                                                        \
    "(?i)^[^\\w\\n]{0,12}(?:\\d+\\.\\s+)?[*`]*(DECLARATION|SOURCE|CALLS)[*`:]* +[*`]*(?:(?:struct|union|enum|class) "  \
    "+)?([\\w./:+~-]{1,300}?)(?:\\(\\))?[*`.\\r ]*$"
#define MOST_MATCHES 4
#define WHOLE_ITEM_BYTES 4000
#define LINES_BEFORE_CALL 8
#define LINES_AFTER_CALL 4

static const char *unqualified(const char *name)
{
    return strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
}

/* Where a macro makes the declaration, an item can only be seen to mention the name. */
static bool append_items(const ReadableFiles *readable, const char *name, bool by_mention, GString *out)
{
    int found = 0;
    each_of (const char, path, readable->files) {
        bool is_wanted = by_mention ? path_index < readable->public_count : !found || tree_is_header(path);
        g_autofree char *text = is_wanted && found < MOST_MATCHES ? readable_read(readable, path) : NULL;
        g_autoptr(GPtrArray) items = text && find_word(text, name) ? outline_items(text) : NULL;
        each_of (Item, item, items) {
            if (!find_word(item->code, name) || !(by_mention || item_declares(item, name)) || found++ >= MOST_MATCHES)
                continue;
            g_autofree char *digest = item_digest(item, WHOLE_ITEM_BYTES);
            g_string_append_printf(out, "%s:%d%s:\n%s\n", tree_short_path(readable->build, path), item->line,
                                   path_index < readable->public_count ? " (public)" : "", digest);
        }
    }
    return found > 0;
}

static bool append_declarations(const ReadableFiles *readable, const char *name, GString *out)
{
    return append_items(readable, unqualified(name), false, out) ||
           append_items(readable, unqualified(name), true, out);
}

static bool append_file(const ReadableFiles *readable, const char *what, GString *out)
{
    g_autoptr(GMatchInfo) match = text_first_match(what, "\\A(?:\\./)?([^:]+)(?::(\\d{1,9})(?:-(\\d{1,9}))?)?\\z");
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    if (!parts)
        return false;
    int64_t first = parts[2] ? g_ascii_strtoll(parts[2], NULL, 10) : 1;
    int64_t last = parts[2] && parts[3] ? g_ascii_strtoll(parts[3], NULL, 10) : G_MAXINT;
    g_autofree char *ending = g_strconcat("/", parts[1], NULL);
    const char *chosen = NULL;
    each_of (const char, path, readable->files) {
        const char *shown = tree_short_path(readable->build, path);
        if (g_str_equal(shown, parts[1]) || (!chosen && g_str_has_suffix(shown, ending)))
            chosen = path;
    }
    return chosen && readable_append_lines(readable, chosen, first, last, out);
}

static bool append_source(const ReadableFiles *readable, const char *what, GString *out)
{
    g_autofree char *ending = g_strconcat("::", what, NULL);
    int found = 0;
    json_each (node, readable->api->nodes)
        if (found < MOST_MATCHES &&
            (g_str_equal(json_text(node, "name"), what) || g_str_has_suffix(json_text(node, "name"), ending)))
            found += readable_append_node(readable, node, READABLE_MOST_LINES, out);
    return found > 0 || append_file(readable, what, out) || append_declarations(readable, what, out);
}

/* A definition or prototype starts in the first column, and a call does not. */
static int append_calls_in(const ReadableFiles *readable, const char *path, const char *name, int most, GString *out)
{
    g_autofree char *text = readable_read(readable, path);
    g_autofree char *code = text && find_word(text, name) ? outline_blank(text) : NULL;
    int found = 0, number = 1, shown = 0;
    for (char *line, *rest = code; found < most && (line = strsep(&rest, "\n")); number++) {
        const char *at = find_word(line, name);
        bool is_inside = at && (g_ascii_isspace(*line) || memchr(line, '{', (size_t)(at - line)));
        if (!is_inside || number <= shown || !text_matches(at + strlen(name), "\\A\\s*\\("))
            continue;
        shown = number + LINES_AFTER_CALL;
        found += readable_append_lines(readable, path, number - LINES_BEFORE_CALL, shown, out);
    }
    return found;
}

bool lookup_calls(const ReadableFiles *readable, const char *name, int most, GString *out)
{
    int found = 0;
    for (int is_library = 0; is_library < 2; is_library++)
        each_of (const char, path, readable->files)
            if (found < most && tree_is_source(path) && tree_is_auxiliary(readable->build, path) != is_library)
                found += append_calls_in(readable, path, unqualified(name), MIN(most - found, 2), out);
    return found > 0;
}

static bool append_found(const ReadableFiles *readable, const char *verb, const char *what, GString *out)
{
    return g_str_equal(verb, "SOURCE")  ? append_source(readable, what, out)
           : g_str_equal(verb, "CALLS") ? lookup_calls(readable, what, MOST_MATCHES, out)
                                        : append_declarations(readable, what, out);
}

char *lookup_answer(const ReadableFiles *readable, const char *answer)
{
    g_autoptr(json_object) requests = json_object_new_array();
    text_each_match (match, answer, REQUEST) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *verb = g_ascii_strup(parts[1], -1), *request = g_strjoin(" ", verb, parts[2], NULL);
        if (json_count(requests) <= LOOKUP_MOST_REQUESTS)
            json_include_text(requests, request);
    }
    size_t count = MIN(json_count(requests), LOOKUP_MOST_REQUESTS), room = LOOKUP_MOST_BYTES;
    if (count == 0)
        return NULL;
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_auto(GStrv) words = g_strsplit(json_object_get_string(json_object_array_get_idx(requests, i)), " ", 2);
        g_autoptr(GString) found = g_string_new(NULL);
        if (!append_found(readable, words[0], words[1], found))
            g_string_assign(found, "The library has no such thing.\n");
        g_string_append_printf(out, "%s## %s %s\n", i ? "\n" : "", words[0], words[1]);
        size_t share = room / (count - i);
        append_clipped(out, found->str, share);
        room -= MIN(found->len, share);
    }
    if (json_count(requests) > count)
        g_string_append(out, "\nOnly " G_STRINGIFY(LOOKUP_MOST_REQUESTS) " requests are answered at a time.\n");
    return g_string_free(out, FALSE);
}
