#include "harness/reader/contract_evidence.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/reader/clang_cursors.h"
#include "harness/reader/source_tokens.h"

#define MOST_FORWARDINGS 3
#define MOST_FORWARDINGS_TO_FREE 6
#define MOST_WORDS 400
#define TRUSTS_INPUT                                                                                                   \
    "(?i)(?<!not |n't |never )\\bassum\\w+[^.]{0,60}\\b(well\\W*formed|(already|been)\\W+(checked|validated))"

typedef struct {
    Reader *reader;
    GPtrArray *tokens, *names;
    json_object *evidence;
} Body;

static bool is_null(const char *token)
{
    return g_strv_contains((const char *[]){"NULL", "nullptr", "0", NULL}, token) || g_str_has_suffix(token, "_NULL");
}

static bool is_null_test(const GPtrArray *tokens, guint at)
{
    const char *before = token_at(tokens, at - 1), *after = token_at(tokens, at + 1);
    bool ends = strchr(")?", *after) || g_str_equal(after, "&&") || g_str_equal(after, "||");
    if (g_str_equal(after, "==") || g_str_equal(after, "!="))
        return *before != '*' && is_null(token_at(tokens, at + 2));
    if (g_str_equal(before, "==") || g_str_equal(before, "!="))
        return ends && is_null(token_at(tokens, at - 2));
    bool starts = g_strv_contains((const char *[]){"!", "&&", "||", NULL}, before) ||
                  (*before == '(' && (token_is(tokens, at - 2, "if") || token_is(tokens, at - 2, "while")));
    return (starts && ends) || (*after == '?' && *before != '*');
}

static json_object *param_named(const Body *body, guint at)
{
    guint index = 0;
    bool is_field = token_is(body->tokens, at - 1, "->") || token_is(body->tokens, at - 1, ".");
    return !is_field && g_ptr_array_find(body->names, token_at(body->tokens, at), &index)
               ? json_object_array_get_idx(json_member(body->evidence, "params"), index)
               : NULL;
}

/* Keeps a condition that a harness could test itself, with $0$ for the first parameter. */
static void add_precondition(const Body *body, Span span)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    bool has_param = false;
    for (guint i = span.first; i < span.end; i++) {
        const char *token = token_at(body->tokens, i);
        guint index = 0;
        if (param_named(body, i) && g_ptr_array_find(body->names, token, &index)) {
            g_ptr_array_add(written, g_strdup_printf("$%u$", index));
            has_param = true;
            continue;
        }
        if (is_identifier(token) ? !g_hash_table_contains(body->reader->names, token) && !is_null(token)
                                 : text_matches(token, "^(=|\\+\\+|--|#)$|\\$"))
            return;
        g_ptr_array_add(written, g_strdup(token));
    }
    g_autofree char *condition = tokens_join(written, (Span){0, written->len});
    if (has_param)
        json_include_text(json_list(body->evidence, "preconditions"), condition);
}

static void note_word(const Body *body, const char *token, const char *pattern)
{
    if (*token == '"' && g_hash_table_size(body->reader->words) < MOST_WORDS && text_matches(token, pattern))
        g_hash_table_add(body->reader->words, (char *)token);
}

static void note_call(const Body *body, guint at, const GArray *arguments, bool is_certain)
{
    const char *callee = token_at(body->tokens, at);
    for (guint i = 0; i < arguments->len; i++) {
        Span span = g_array_index(arguments, Span, i);
        /* Elsewhere, a text with a blank is most often a message. */
        if (*token_at(body->tokens, span.first) == '"' && text_matches(callee, "(?i)cmp|compare|equal|strstr|memmem"))
            note_word(body, token_at(body->tokens, span.first), "^\".{2,48}\"$");
        bool is_whole = span.end == span.first + 1 || token_is(body->tokens, span.end - 2, ")");
        json_object *param = is_whole ? param_named(body, span.end - 1) : NULL;
        if (!param)
            continue;
        if (i == 0 && text_matches(callee, "^_?(fdopen|read|write|close|lseek|fstat)(64)?$"))
            json_set_flag(param, "descriptor", true);
        if (i == 0 && text_matches(callee, "(?i)memset|bzero|memzero"))
            json_set_flag(param, "cleared", true);
        json_object *forwarding = json_append_map(json_list(param, "forwarded"));
        json_set_text(forwarding, "to", callee);
        json_set_integer(forwarding, "as", i);
        /* What comes before the block is a context, and what comes after it is its size. */
        g_autofree char *last = tokens_join(body->tokens, g_array_index(arguments, Span, arguments->len - 1));
        bool is_block = i + 1 + (arguments->len > 1 && text_matches(last, "(?i)size|len")) == arguments->len;
        json_set_flag(forwarding, "frees", is_block && text_matches(callee, "(?i)free|dealloc"));
        json_set_flag(forwarding, "certain", is_certain && span.end == span.first + 1);
    }
}

static void note_return(const Body *body, guint at, bool is_unconditional)
{
    guint start = at + 1 + token_is(body->tokens, at + 1, "(");
    const char *value = token_at(body->tokens, start);
    const char *number = g_hash_table_lookup(body->reader->constants, value);
    value = number ? number : value;
    if (*value == '-')
        json_set_flag(body->evidence, "returns_negative", true);
    if (is_unconditional && !json_member(body->evidence, "returns_last") &&
        strchr(";)", *token_at(body->tokens, start + 1)))
        json_set_text(body->evidence, "returns_last", value);
}

static void scan(const Body *body)
{
    const GPtrArray *tokens = body->tokens;
    bool at_start = true; /* no branch has been passed */
    for (guint i = 0, depth = 0; i < tokens->len; i++) {
        const char *token = token_at(tokens, i);
        depth += (*token == '{') - (*token == '}');
        note_word(body, token, "^\"[^ %]{2,24}\"$");
        if (!is_identifier(token))
            continue;
        bool starts_statement = depth == 1 && strchr(";{}", *token_at(tokens, i - 1));
        json_object *param = param_named(body, i);
        if (param && is_null_test(tokens, i))
            json_set_flag(param, "tested", true);
        if (param && token_is(tokens, i - 1, "delete") && token_is(tokens, i + 1, ";"))
            json_set_flag(param, "freed", true);
        if (g_str_equal(token, "return"))
            note_return(body, i, starts_statement);
        at_start &= !g_strv_contains((const char *[]){"if", "switch", "while", "for", "goto", NULL}, token);
        if (!token_is(tokens, i + 1, "(") || g_str_equal(token, "if"))
            continue;
        g_autoptr(GArray) arguments = tokens_arguments(tokens, i + 1);
        if (arguments->len > 0 && text_matches(token, "(?i)assert")) {
            if (starts_statement && at_start && !text_matches(token, "(?i)static|_(eq|ne|lt|le|gt|ge)$"))
                add_precondition(body, g_array_index(arguments, Span, 0));
            i = g_array_index(arguments, Span, arguments->len - 1).end;
        } else {
            note_call(body, i, arguments, at_start);
        }
    }
}

json_object *gather_evidence(Reader *reader, CXCursor function, CXCursor statements)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) tokens =
        tokens_of(reader, clang_Cursor_getTranslationUnit(function), clang_getCursorExtent(statements));
    Body body = {reader, tokens, names, json_object_new_object()};
    for (int i = 0; i < clang_Cursor_getNumArguments(function); i++) {
        g_ptr_array_add(names, (char *)cursor_name(reader, clang_Cursor_getArgument(function, i)));
        json_set_text(json_append_map(json_list(body.evidence, "params")), "name", names->pdata[i]);
    }
    scan(&body);
    json_set_flag(body.evidence, "trusts_input",
                  text_matches(take_string(reader, clang_Cursor_getRawCommentText(function)), TRUSTS_INPUT));
    return body.evidence;
}

/* Whether the flag holds for a parameter, here or in a function that it is handed to. */
static bool holds(GHashTable *by_name, json_object *param, const char *flag, int depth)
{
    if (json_flag(param, flag))
        return true;
    json_each (forwarding, depth < MOST_FORWARDINGS ? json_member(param, "forwarded") : NULL) {
        json_object *params = json_member(g_hash_table_lookup(by_name, json_text(forwarding, "to")), "params");
        size_t index = json_integer(forwarding, "as");
        if (index < json_count(params) && holds(by_name, json_object_array_get_idx(params, index), flag, depth + 1))
            return true;
    }
    return false;
}

/* A callee's name counts only where its body is not known, since it may free no more than a part of the object. */
static bool is_freed(GHashTable *by_name, json_object *param, int forwardings, GHashTable *searched)
{
    /* The ways to one parameter multiply with each call, so it is searched again only to go further. */
    bool goes_further = forwardings > GPOINTER_TO_INT(g_hash_table_lookup(searched, param));
    if (goes_further)
        g_hash_table_insert(searched, param, GINT_TO_POINTER(forwardings));
    json_each (forwarding, goes_further ? json_member(param, "forwarded") : NULL) {
        json_object *params = json_member(g_hash_table_lookup(by_name, json_text(forwarding, "to")), "params");
        size_t index = json_integer(forwarding, "as");
        if (index < json_count(params)
                ? is_freed(by_name, json_object_array_get_idx(params, index), forwardings - 1, searched)
                : json_flag(forwarding, "frees"))
            return true;
    }
    return json_flag(param, "freed");
}

/* A wrapper asserts what the function asserts that it is certain to hand a parameter to. */
static void inherit_preconditions(GHashTable *by_name, json_object *evidence)
{
    json_each (param, json_member(evidence, "params")) {
        json_each (forwarding, json_member(param, "forwarded")) {
            json_object *callee = g_hash_table_lookup(by_name, json_text(forwarding, "to"));
            g_autofree char *theirs = g_strdup_printf("$%d$", (int)json_integer(forwarding, "as"));
            g_autofree char *ours = g_strdup_printf("$%zu$", param_index);
            json_each (item, callee != evidence && json_flag(forwarding, "certain")
                                 ? json_member(callee, "preconditions")
                                 : NULL) {
                g_auto(GStrv) parts = g_strsplit(json_object_get_string(item), theirs, -1);
                g_autofree char *rest = g_strjoinv("", parts), *condition = g_strjoinv(ours, parts);
                if (!strchr(rest, '$'))
                    json_include_text(json_list(evidence, "preconditions"), condition);
            }
        }
    }
}

void apply_evidence(Reader *reader)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    each_of (Node, node, reader->node_list)
        if (node->evidence)
            g_hash_table_insert(by_name, (char *)node->short_name, node->evidence);
    for (int depth = 0; depth < MOST_FORWARDINGS && !reader->cxx; depth++)
        each_of (Node, node, reader->node_list)
            inherit_preconditions(by_name, node->evidence);
    each_of (Node, node, reader->node_list) {
        json_object *function = g_hash_table_lookup(reader->by_usr, node->usr);
        json_object *seen = json_member(node->evidence, "params");
        if (!function || json_count(seen) != json_count(json_member(function, "params")))
            continue;
        json_share(function, node->evidence, "preconditions", "returns_negative", "returns_last", "trusts_input", NULL);
        json_each (param, json_member(function, "params")) {
            json_object *defined = json_object_array_get_idx(seen, param_index);
            if (!*json_text(param, "name"))
                json_share(param, defined, "name", NULL);
            json_share(param, defined, "cleared", NULL);
            json_set_flag(param, "tested", holds(by_name, defined, "tested", 0));
            g_autoptr(GHashTable) searched = g_hash_table_new(NULL, NULL);
            json_set_flag(param, "freed", is_freed(by_name, defined, MOST_FORWARDINGS_TO_FREE, searched));
            if (holds(by_name, defined, "descriptor", 0))
                json_set_flag(param, "descriptor", true);
        }
    }
}
