#include "harness/reader/call_examples.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/text.h"
#include "harness/reader/call_sites.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/source_tokens.h"

#define MOST_VALUES 12
#define MOST_SAMPLES 300
#define LONGEST_VALUE 40

static bool is_constant(Reader *reader, const char *token)
{
    return text_matches(token, "^\\d[\\dA-Fa-fxX]*[uUlL]*$") || g_hash_table_contains(reader->constants, token);
}

static void add_value(json_object *param, const char *value)
{
    if (json_count(json_list(param, "values")) < MOST_VALUES && strlen(value) <= LONGEST_VALUE)
        json_include_text(json_list(param, "values"), value);
}

static void learn_argument(Reader *reader, json_object *param, const GPtrArray *tokens, Span span)
{
    bool is_alone = span.end == span.first + 1;
    for (guint i = span.first; i < span.end; i++) {
        const char *token = token_at(tokens, i);
        bool is_version = text_matches(token, "(^|_)VER(SION)?(_|$)") && g_hash_table_contains(reader->names, token);
        if (is_alone ? *token == '"' || is_version || is_constant(reader, token)
                     : g_hash_table_contains(reader->constants, token))
            add_value(param, token);
    }
}

/* Adjacent literals make one text. */
static guint learn_sample(Reader *reader, const GPtrArray *tokens, guint at)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *token_at(tokens, at) == '"'; at++)
        g_string_append_len(text, token_at(tokens, at) + 1, MAX((gssize)strlen(token_at(tokens, at)) - 2, 0));
    json_object *samples = json_list(reader->api, "samples");
    /* Messages, formats and file names are no use as inputs. */
    if (text->len >= 4 && json_count(samples) < MOST_SAMPLES &&
        !text_matches(text->str, "^[\\w .,:'()/!=?*-]*(\\\\n)*$|%[\\d.lz]*[sdufx]"))
        json_include_text(samples, text->str);
    return at - 1;
}

void read_usage(Reader *reader, const char *path)
{
    g_autofree char *text = read_text(path, 1 << 20);
    CXTranslationUnit unit = text ? parse_unit(reader, "/usage.cc", text, WORDS("-w", "-nostdinc", "-ferror-limit=1"),
                                               CXTranslationUnit_SingleFileParse | CXTranslationUnit_SkipFunctionBodies)
                                  : NULL;
    if (!unit)
        return;
    CXFile file = clang_getFile(unit, "/usage.cc");
    g_autoptr(GPtrArray) tokens = tokens_of(reader, unit,
                                            clang_getRange(clang_getLocationForOffset(unit, file, 0),
                                                           clang_getLocationForOffset(unit, file, strlen(text))));
    json_object *called = json_list(json_map(reader->api, "usages"), path);
    for (guint i = 0; i < tokens->len; i++) {
        if (*token_at(tokens, i) == '"')
            i = learn_sample(reader, tokens, i);
        GPtrArray *named = token_is(tokens, i + 1, "(") ? g_hash_table_lookup(reader->by_name, tokens->pdata[i]) : NULL;
        g_autoptr(GArray) arguments = named ? tokens_arguments(tokens, i + 1) : NULL;
        each_of (json_object, function, named) {
            json_object *params = json_member(function, "params");
            json_set_integer(function, "uses", json_integer(function, "uses") + 1);
            json_include_text(called, json_text(function, "id"));
            for (guint a = 0; a < arguments->len && arguments->len <= json_count(params); a++)
                learn_argument(reader, json_object_array_get_idx(params, a), tokens, g_array_index(arguments, Span, a));
        }
    }
    read_call_sites(reader, tokens);
    clang_disposeTranslationUnit(unit);
}

/* A macro that wraps a function shows what its hidden arguments must be, such as a version and a structure's size.
 * One that is named for a jmp_buf shows where errors go. */
void read_wrapper_macro(Reader *reader, CXCursor macro)
{
    g_autoptr(GPtrArray) tokens =
        tokens_of(reader, clang_Cursor_getTranslationUnit(macro), clang_getCursorExtent(macro));
    guint at = 0;
    while (at < tokens->len && !token_is(tokens, at++, ")"))
        continue;
    while (token_is(tokens, at, "(") || token_is(tokens, at, "*"))
        at++;
    GPtrArray *named = token_is(tokens, at + 1, "(") ? g_hash_table_lookup(reader->by_name, tokens->pdata[at]) : NULL;
    g_autoptr(GArray) arguments = named ? tokens_arguments(tokens, at + 1) : NULL;
    json_object *params = named ? json_member(named->pdata[0], "params") : NULL;
    if (named && json_count(params) > 0 && text_matches(token_at(tokens, 0), "(?i)jmp_?buf$"))
        json_set_text(named->pdata[0], "jump_buffer", token_at(tokens, 0));
    for (guint a = 0; params && a < arguments->len && arguments->len == json_count(params); a++) {
        g_autofree char *value = tokens_join(tokens, g_array_index(arguments, Span, a));
        g_autofree char *name =
            text_capture(value, "^(?|(\\w*VERSION\\w*)|(?:\\(\\w+\\) ?)?sizeof\\((?:struct )?(\\w+)\\))$");
        if (name && g_hash_table_contains(reader->names, name)) {
            json_set_text(json_object_array_get_idx(params, a), "fixed", value);
            json_set_text(json_map(reader->api, "wrappers"), token_at(tokens, 0),
                          json_text(named->pdata[0], "short_name"));
        }
    }
}
