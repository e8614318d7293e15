#include "harness/reader/source_tokens.h"

#include <string.h>

#include "harness/reader/clang_cursors.h"

/* A range that starts or ends in a macro is taken where that is used. */
static CXSourceLocation as_written(CXTranslationUnit unit, CXSourceLocation location)
{
    CXFile file = NULL;
    unsigned offset = 0;
    clang_getExpansionLocation(location, &file, NULL, NULL, &offset);
    return clang_getLocationForOffset(unit, file, offset);
}

/* A literal may hold raw control bytes, and the writers of harnesses use those as marks. Escapes mean the same. */
static const char *escape_controls(const char *token)
{
    if (!strpbrk(token, "\1\2\3\4\5\6\7"))
        return token;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = token; *at; at++)
        g_string_append_printf(text, (guchar)*at <= 7 ? "\\%03o" : "%c", (guchar)*at);
    return g_intern_string(text->str);
}

GPtrArray *tokens_of(Reader *reader, CXTranslationUnit unit, CXSourceRange range)
{
    CXToken *tokens = NULL;
    unsigned count = 0;
    range = clang_getRange(as_written(unit, clang_getRangeStart(range)), as_written(unit, clang_getRangeEnd(range)));
    clang_tokenize(unit, range, &tokens, &count);
    GPtrArray *texts = g_ptr_array_sized_new(count);
    for (unsigned i = 0; i < count; i++)
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            g_ptr_array_add(texts,
                            (char *)escape_controls(take_string(reader, clang_getTokenSpelling(unit, tokens[i]))));
    clang_disposeTokens(unit, tokens, count);
    return texts;
}

const char *token_at(const GPtrArray *tokens, guint index)
{
    return index < tokens->len ? tokens->pdata[index] : "";
}

bool token_is(const GPtrArray *tokens, guint index, const char *text)
{
    return g_str_equal(token_at(tokens, index), text);
}

GArray *tokens_arguments(const GPtrArray *tokens, guint open)
{
    GArray *spans = g_array_new(false, false, sizeof(Span));
    Span span = {.first = open + 1};
    for (guint i = open, depth = 0; i < tokens->len && !token_is(tokens, i, ";"); i++) {
        char mark = *token_at(tokens, i);
        depth += strchr("([{", mark) != NULL;
        depth -= strchr(")]}", mark) != NULL;
        if (depth == 0 || (depth == 1 && mark == ',')) {
            span.end = i;
            if (span.end > span.first)
                g_array_append_val(spans, span);
            span.first = i + 1;
        }
        if (depth == 0)
            break;
    }
    return spans;
}

bool is_identifier(const char *token)
{
    return (g_ascii_isalpha(*token) || *token == '_') && !strpbrk(token, "\"'");
}

char *tokens_join(const GPtrArray *tokens, Span span)
{
    GString *text = g_string_new(NULL);
    for (guint i = span.first; i < span.end; i++) {
        const char *before = token_at(tokens, i - 1), *token = token_at(tokens, i);
        bool is_tight = i == span.first ||
                        g_strv_contains((const char *[]){"(", "[", "->", ".", "!", "::", NULL}, before) ||
                        g_strv_contains((const char *[]){")", "[", "]", "->", ".", ",", "::", NULL}, token) ||
                        (*token == '(' && is_identifier(before)) || (i == span.first + 1 && *before == '-');
        g_string_append_printf(text, "%s%s", is_tight ? "" : " ", token);
    }
    return g_string_free(text, FALSE);
}
