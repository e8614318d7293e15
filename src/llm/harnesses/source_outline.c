#include "llm/harnesses/source_outline.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define SPACE " \t\r\n"

/* Where a comment or literal that starts here ends; `at` itself if none does. */
static const char *end_of_aside(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (*at != '"' && *at != '\'')
        return at;
    const char *end = at + 1;
    while (*end && *end != '\n' && *end != *at)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : at;
}

char *outline_blank(const char *text)
{
    char *code = g_strdup(text);
    for (const char *at = text; *at;) {
        const char *end = strchr("/\"'", *at) ? end_of_aside(at) : at;
        int quotes = *at != '/';
        for (const char *inner = at + quotes; inner < end - quotes; inner++)
            code[inner - text] = *inner == '\n' ? '\n' : ' ';
        at = end > at ? end : at + 1;
    }
    return code;
}

typedef struct {
    const char *text, *code;
    GPtrArray *items;
    GString *surface;
    size_t start;   /* of what follows the last item */
    size_t counted; /* `line` is that of this place */
    int line;
} Cutter;

static void item_free(void *data)
{
    Item *item = data;
    g_free(item->text);
    g_free(item->code);
    g_free(item->surface);
    g_free(item);
}

static void pass(Cutter *cutter, size_t end)
{
    cutter->start = end;
    g_string_truncate(cutter->surface, 0);
}

/* Returns the end, moved past a comment on the same line. */
static size_t cut(Cutter *cutter, size_t end)
{
    size_t first = cutter->start + strspn(cutter->code + cutter->start, SPACE), start = cutter->start;
    /* A comment with a blank line below it is about something else. */
    for (const char *at = cutter->text + start; at + 1 < cutter->text + first; at = MAX(end_of_aside(at), at + 1))
        if (at[0] == '\n' && at[1] == '\n')
            start = (size_t)(at - cutter->text);
    start += strspn(cutter->text + start, "\n");
    size_t rest = end + strspn(cutter->code + end, " \t");
    end = cutter->code[rest] == '\n' ? rest : end;
    for (; cutter->counted < start; cutter->counted++)
        cutter->line += cutter->text[cutter->counted] == '\n';
    Item item = {cutter->line, g_strndup(cutter->text + start, end - start),
                 g_strndup(cutter->code + first, end - first), g_strdup(cutter->surface->str)};
    g_ptr_array_add(cutter->items, g_memdup2(&item, sizeof item));
    pass(cutter, end);
    return end;
}

static size_t take_directive(Cutter *cutter, size_t at)
{
    size_t end = at;
    while (cutter->code[end] && (cutter->code[end] != '\n' || cutter->code[end - 1] == '\\'))
        end++;
    if (cutter->surface->len > 0)
        return end;
    g_string_append_len(cutter->surface, cutter->code + at, (gssize)(end - at));
    if (text_matches(cutter->surface->str, "\\A#\\s*define\\b"))
        return cut(cutter, end);
    pass(cutter, end);
    return end;
}

GPtrArray *outline_items(const char *text)
{
    g_autofree char *code = outline_blank(text);
    g_autoptr(GString) surface = g_string_new(NULL);
    Cutter cutter = {text, code, g_ptr_array_new_with_free_func(item_free), surface, .line = 1};
    int depth = 0;
    for (size_t at = 0; code[at];) {
        char sign = code[at++];
        if (sign == '#') {
            at = take_directive(&cutter, at - 1);
        } else if (depth == 0 &&
                   (sign == '}' || (sign == '{' && text_matches(surface->str, "\\b(extern\\s*\" *\"|"
                                                                              "namespace[\\w\\s:]*)\\s*\\z")))) {
            pass(&cutter, at);
        } else {
            depth -= sign == '}';
            if (depth == 0 && (surface->len > 0 || !g_ascii_isspace(sign)))
                g_string_append_c(surface, sign);
            depth += sign == '{';
            bool ends_function = depth == 0 && sign == '}' && text_matches(surface->str, "\\)[\\s\\w]*{}\\z") &&
                                 !text_matches(surface->str, "\\A(typedef|struct|class|union|enum)\\b[^*]*\\w\\s*{");
            if (ends_function || (depth == 0 && sign == ';'))
                at = cut(&cutter, at);
        }
    }
    return cutter.items;
}

char *item_digest(const Item *item, size_t most_bytes)
{
    static const char *const steps[][2] = {
        {"(\\)(?:\\s+(?:const|noexcept|override|final)\\b)*)\\s*(\\{(?:[^{}]++|(?2))*+\\})", "\\1;"},
        {"(?s)\\b(?:private|protected)\\s*:.*?(?=\\bpublic\\s*:|\\}[^}]*\\z)", ""},
        {"[ \\t]+", " "},
        {" ?\\n\\s*", "\n"}};
    if (strlen(item->text) <= most_bytes)
        return g_strdup(item->text);
    char *digest = g_strdup(item->code);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        char *shorter = g_regex_replace(text_regex(steps[i][0]), digest, -1, 0, steps[i][1], 0, NULL);
        if (shorter) {
            g_free(digest);
            digest = shorter;
        }
    }
    return digest;
}

bool item_is_type(const Item *item)
{
    return text_matches(item->surface, "\\b(typedef|using)\\b|\\b(struct|union|enum|class)\\b[^()]*({};|\\w;)");
}

static bool is_followed_by(const char *text, const char *name, const char *signs)
{
    for (const char *at = text; (at = find_word(at, name));) {
        at += strlen(name);
        char next = at[strspn(at, SPACE)];
        if (next && strchr(signs, next))
            return true;
    }
    return false;
}

bool item_declares(const Item *item, const char *name)
{
    if (*item->surface == '#') {
        g_autofree char *defined = text_capture(item->surface, "define\\s+(\\w+)");
        return g_strcmp0(defined, name) == 0;
    }
    g_autofree char *pointer = text_capture(item->surface, "\\A[^(]*\\([\\w\\s]*\\*\\s*(\\w+)\\s*\\)\\s*\\(");
    if (pointer)
        return g_str_equal(pointer, name);
    if (text_matches(item->surface, "\\Aclass\\s+\\w+\\s*;") || text_matches(name, "\\A(struct|union|enum|class)\\z"))
        return false;
    if (!item_is_type(item))
        return is_followed_by(item->surface, name, "(;=");
    g_autofree char *derived =
        text_capture(item->surface, "\\b(?:class|struct)\\b[^:(]*?(\\w+)(?:\\s+final)?\\s*:[^:]");
    if (derived ? g_str_equal(derived, name)
                : is_followed_by(item->surface, name, strchr(item->surface, '(') ? "({;" : "{;[=:,"))
        return true;
    if (text_matches(item->surface, "\\benum\\b[^()]*{"))
        return is_followed_by(item->code, name, ",=}");
    return !text_matches(item->surface, "\\Atypedef\\b") && is_followed_by(item->code, name, "(");
}
