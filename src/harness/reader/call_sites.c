#include "harness/reader/call_sites.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/reader/source_tokens.h"

#define MOST_SEQUENCES 1500
#define LONGEST_SEQUENCE 48
#define MOST_INLINING 2
#define MOST_VALUES 16
#define LONGEST_VALUE 80
#define MOST_SITES 400      /* of one function; more of them teach nothing new */
#define FARTHEST_TOKENS 600 /* from a call to the assignment or loop that it depends on */
#define BRANCH_TOKENS 8     /* that tell whether a branch handles a failure */

typedef struct {
    Reader *reader;
    const GPtrArray *tokens;
    guint *closers;     /* for each opening bracket, the index of its partner */
    GHashTable *bodies; /* the name of a function of this file -> the index of its opening brace */
} UserFile;

/* One call: where its function's body and its name stand, and its arguments. */
typedef struct {
    guint body, at;
    const GArray *spans;
} Site;

static guint *match_brackets(const GPtrArray *tokens)
{
    guint *closers = g_new(guint, tokens->len + 1);
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i <= tokens->len; i++) {
        char mark = *token_at(tokens, i);
        closers[i] = mark == '(' || mark == '{' ? tokens->len : i;
        if (mark == '(' || mark == '{') {
            g_array_append_val(open, i);
        } else if ((mark == ')' || mark == '}') && open->len > 0) {
            closers[g_array_index(open, guint, open->len - 1)] = i;
            g_array_set_size(open, open->len - 1);
        }
    }
    return closers;
}

static guint closer_of(const UserFile *file, guint at)
{
    return file->closers[MIN(at, file->tokens->len)];
}

static guint statement_end(const UserFile *file, guint at)
{
    while (at < file->tokens->len && !strchr(";{}", *token_at(file->tokens, at)))
        at = closer_of(file, at) + 1;
    return closer_of(file, at);
}

/* The public function that is called here, by its own name or by that of a macro that wraps it. */
static json_object *called_at(const UserFile *file, guint at)
{
    if (!token_is(file->tokens, at + 1, "("))
        return NULL;
    const char *name = token_at(file->tokens, at);
    const char *wrapped = json_text(json_member(file->reader->api, "wrappers"), name);
    GPtrArray *named = g_hash_table_lookup(file->reader->by_name, wrapped ? wrapped : name);
    g_autoptr(GArray) arguments = named && named->len > 1 ? tokens_arguments(file->tokens, at + 1) : NULL;
    each_of (json_object, overload, arguments ? named : NULL)
        if (json_count(json_member(overload, "params")) == arguments->len)
            return overload;
    return named ? named->pdata[0] : NULL;
}

static void vote(json_object *votes, const char *key)
{
    if (json_member(votes, key) || json_object_object_length(votes) < MOST_VALUES)
        json_set_integer(votes, key, json_integer(votes, key) + 1);
}

/* An expression that a harness can repeat, as it needs only the public headers; or NULL. */
static char *constant_in(const UserFile *file, Span span)
{
    const GPtrArray *tokens = file->tokens;
    const char *last = token_at(tokens, span.end - 1);
    if (text_matches(last, "^(([A-Z]_)?NULL|nullptr)$"))
        return span.end == span.first + 1 || token_is(tokens, span.end - 2, ")") ? g_strdup("NULL") : NULL;
    if (*last == '"' && span.end == span.first + 1)
        return g_strdup(last);
    /* A macro may give a text its type of character. */
    if (span.end == span.first + 4 && *token_at(tokens, span.first + 2) == '"' &&
        text_matches(token_at(tokens, span.first), "^[A-Z_]+$"))
        return g_strdup(token_at(tokens, span.first + 2));
    for (guint i = span.first; i < span.end; i++) {
        const char *token = token_at(tokens, i);
        if (!text_matches(token, "^(\\d[\\w.]*|[|+-]|<<|true|false)$") &&
            !g_hash_table_contains(file->reader->constants, token) &&
            !(text_matches(token, "^[A-Z][A-Z\\d_]+$") && g_hash_table_contains(file->reader->names, token)))
            return NULL;
    }
    return tokens_join(tokens, span);
}

/* Where the value starts that the variable was last given before `at`; 0 if that is not near. */
static guint assignment_before(const UserFile *file, const char *name, guint at)
{
    for (guint i = at; is_identifier(name) && i > 0 && at - i < FARTHEST_TOKENS; i--)
        if (token_is(file->tokens, i, "=") && token_is(file->tokens, i - 1, name))
            return i + 1;
    return 0;
}

/* The public function that gave a number in the expression at `at`, itself or through a variable. */
static json_object *origin_of(const UserFile *file, guint at, int depth)
{
    for (guint i = at, end = statement_end(file, at); at > 0 && i < end && !token_is(file->tokens, i, ";"); i++) {
        const char *token = token_at(file->tokens, i);
        json_object *function = strstr(token, "alloc") ? NULL : called_at(file, i);
        if (!function && depth > 0)
            function = origin_of(file, assignment_before(file, token, at - 2), depth - 1);
        if (g_strcmp0(json_text(json_member(function, "result"), "base"), "integer") == 0)
            return function;
    }
    return NULL;
}

static bool allocates(const UserFile *file, guint at)
{
    for (guint i = at, end = statement_end(file, at); at > 0 && i < end; i++)
        if (strstr(token_at(file->tokens, i), "alloc"))
            return true;
    return false;
}

static bool is_variable(const UserFile *file, Span span, const char *name)
{
    return span.end == span.first + 1 && token_is(file->tokens, span.first, name);
}

static bool is_address_of(const UserFile *file, Span span, const char *name)
{
    return token_is(file->tokens, span.first, "&") && is_variable(file, (Span){span.first + 1, span.end}, name);
}

/* One argument of another call, in terms of `spans`, which are the arguments of this one; or NULL. */
static char *in_terms_of(const UserFile *file, Span part, const GArray *spans, const char *variable)
{
    if (is_address_of(file, part, variable))
        return g_strdup("&$");
    const char *name = token_at(file->tokens, part.first);
    for (guint i = 0; i < spans->len && part.end == part.first + 1 && is_identifier(name); i++) {
        Span span = g_array_index(spans, Span, i);
        if (!g_str_equal(name, variable) && (is_variable(file, span, name) || is_address_of(file, span, name)))
            return g_strdup_printf("%s$%u", is_variable(file, span, name) ? "" : "*", i);
    }
    return constant_in(file, part);
}

/* The call at `at` in those terms; NULL if it needs anything else, or none of them. */
static char *call_in_terms_of(const UserFile *file, guint at, const GArray *spans, const char *variable)
{
    g_autoptr(GArray) parts = tokens_arguments(file->tokens, at + 1);
    g_autoptr(GString) call = g_string_new(token_at(file->tokens, at));
    for (guint i = 0; i < parts->len; i++) {
        g_autofree char *part = in_terms_of(file, g_array_index(parts, Span, i), spans, variable);
        if (!part)
            return NULL;
        g_string_append_printf(call, "%s%s", i ? ", " : "(", part);
    }
    return text_matches(call->str, "[ (*]\\$\\d") ? g_strconcat(call->str, ")", NULL) : NULL;
}

static bool has_token(const UserFile *file, guint bracket, const char *token, const char *before)
{
    for (guint i = bracket; i < closer_of(file, bracket); i++)
        if (token_is(file->tokens, i, token) && (!before || token_is(file->tokens, i - 1, before)))
            return true;
    return false;
}

static void learn_computation(const UserFile *file, json_object *argument, const Site *site, const char *name)
{
    for (guint i = site->at - 1; i > site->body && site->at - i < 3 * FARTHEST_TOKENS; i--) {
        bool is_assigned = token_is(file->tokens, i - 1, "=") && token_is(file->tokens, i - 2, name);
        bool is_call = called_at(file, i) != NULL;
        if (!is_assigned && !(is_call && has_token(file, i + 1, name, "&")))
            continue;
        /* A constant stands for a special case. */
        g_autofree char *constant = is_assigned ? constant_in(file, (Span){i, statement_end(file, i)}) : NULL;
        if (constant)
            continue;
        bool is_whole = is_call && (!is_assigned || token_is(file->tokens, closer_of(file, i + 1) + 1, ";"));
        g_autofree char *call = is_whole ? call_in_terms_of(file, i, site->spans, name) : NULL;
        if (call)
            vote(json_map(argument, "computed"), call);
        return;
    }
}

static void learn_size_macro(const UserFile *file, json_object *argument, const Site *site, guint value)
{
    for (guint i = value, end = statement_end(file, value); i < end; i++) {
        const char *token = token_at(file->tokens, i);
        bool is_macro = token_is(file->tokens, i + 1, "(") && text_matches(token, "^[A-Z][A-Z\\d_]+$") &&
                        g_hash_table_contains(file->reader->names, token);
        bool is_whole = token_is(file->tokens, i - 1, "(") && token_is(file->tokens, closer_of(file, i + 1) + 1, ")");
        g_autofree char *call = is_macro && is_whole ? call_in_terms_of(file, i, site->spans, "") : NULL;
        if (call)
            json_set_text(argument, "size_macro", call);
    }
}

static void learn_fields(const UserFile *file, json_object *argument, const Site *site, const char *name)
{
    const GPtrArray *tokens = file->tokens;
    for (guint i = site->at - 1; i > site->body && site->at - i < FARTHEST_TOKENS; i--) {
        if (called_at(file, i) && has_token(file, i + 1, name, NULL))
            return;
        if (!token_is(tokens, i, name) || !token_is(tokens, i + 1, ".") || !token_is(tokens, i + 3, "="))
            continue;
        g_autofree char *constant = constant_in(file, (Span){i + 4, statement_end(file, i + 4)});
        if (constant && *constant && strlen(constant) <= LONGEST_VALUE)
            vote(json_map(json_map(argument, "fields"), token_at(tokens, i + 2)), constant);
    }
}

static void learn_argument(const UserFile *file, json_object *argument, const Site *site, Span span)
{
    if (is_address_of(file, span, token_at(file->tokens, span.end - 1)))
        learn_fields(file, argument, site, token_at(file->tokens, span.end - 1));
    g_autofree char *constant = constant_in(file, span);
    if (constant && strlen(constant) <= LONGEST_VALUE)
        vote(json_map(argument, "values"), constant);
    if (constant || span.end != span.first + 1)
        return;
    const char *name = token_at(file->tokens, span.first);
    learn_computation(file, argument, site, name);
    guint value = assignment_before(file, name, span.first);
    if (value == 0)
        return;
    if (allocates(file, value))
        learn_size_macro(file, argument, site, value);
    guint test = statement_end(file, value) + 1;
    bool is_counter = token_is(file->tokens, test, name) && token_is(file->tokens, test + 1, "<");
    json_object *origin = is_counter               ? origin_of(file, test + 2, 1)
                          : allocates(file, value) ? origin_of(file, value, 1)
                                                   : NULL;
    if (origin)
        json_set_text(argument, is_counter ? "counted_by" : "sized_by", json_text(origin, "id"));
}

static bool handles_failure(const UserFile *file, guint at)
{
    for (guint i = at; i < at + BRANCH_TOKENS; i++)
        if (text_matches(token_at(file->tokens, i), "(?i)^(return|goto|break)$|exit|err|fail|abort|fatal"))
            return true;
    return false;
}

static const char *opposite_of(const char *comparison)
{
    static const char *const pairs[] = {"==", "!=", "<", ">=", ">", "<="};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_str_equal(comparison, pairs[i]))
            return pairs[i ^ 1];
    return NULL;
}

/* The test for success that a condition shows, such as "> 0", where `value` is the result in it; or NULL. */
static char *success_test(const UserFile *file, Span value)
{
    const GPtrArray *tokens = file->tokens;
    guint keyword = value.first - 1, after = value.end;
    while (token_is(tokens, keyword, "(") || token_is(tokens, keyword, "!") || token_is(tokens, keyword, "=") ||
           token_is(tokens, keyword + 1, "="))
        keyword--;
    bool is_branch = token_is(tokens, keyword, "if");
    if (!is_branch && !text_matches(token_at(tokens, keyword), "^(while|assert)$"))
        return NULL;
    guint end = closer_of(file, keyword + 1);
    while (after < end && token_is(tokens, after, ")"))
        after++;
    const char *comparison = token_at(tokens, after);
    g_autofree char *constant = NULL;
    if (opposite_of(comparison)) {
        constant = constant_in(file, (Span){after + 1, after + 2 + token_is(tokens, after + 1, "-")});
    } else if (after == end) {
        comparison = token_is(tokens, keyword + 2, "!") ? "==" : "!=";
        constant = g_strdup("0");
    }
    if (!constant)
        return NULL;
    bool is_equality = comparison[1] == '=' && strchr("=!", *comparison);
    if (is_equality && text_matches(constant, "(?i)(^|_)(ok|success|no_?error)$"))
        return g_strconcat("== ", constant, NULL);
    if (is_equality && text_matches(constant, "(?i)^[a-z]+_(status_)?(error|fail(ed|ure)?)$"))
        return g_strconcat("!= ", constant, NULL);
    if (!text_matches(constant, "^(0|-?1)$") || (is_branch && !handles_failure(file, end + 1)))
        return NULL;
    return g_strconcat(is_branch ? opposite_of(comparison) : comparison, " ", constant, NULL);
}

static void learn_success(const UserFile *file, json_object *site, guint at)
{
    const GPtrArray *tokens = file->tokens;
    guint end = closer_of(file, at + 1) + 1;
    g_autofree char *test = success_test(file, (Span){at, end});
    guint tested = end + 3 + token_is(tokens, end + 3, "!");
    if (!test && token_is(tokens, at - 1, "=") && token_is(tokens, tested, token_at(tokens, at - 2)))
        test = success_test(file, (Span){tested, tested + 1});
    if (test)
        vote(json_map(site, "success"), test);
}

/* Whether the loop's condition, which opens at `head`, calls the library elsewhere than at `at`. */
static bool is_driven_by_other_call(const UserFile *file, guint head, guint at)
{
    for (guint i = head; i < closer_of(file, head) && (at < head || at > closer_of(file, head)); i++)
        if (called_at(file, i))
            return true;
    return false;
}

/* A loop that also makes the object goes through files or cases, and says nothing about the call. */
static bool is_repeated(const UserFile *file, guint body, guint at, const char *object)
{
    const GPtrArray *tokens = file->tokens;
    for (guint i = at - 1; i > body && at - i < FARTHEST_TOKENS; i--) {
        bool is_do = token_is(tokens, i, "do");
        if (token_is(tokens, i, object) &&
            (token_is(tokens, i + 1, "=") ||
             text_matches(token_at(tokens, i - 2 - token_is(tokens, i - 1, "&")), "(?i)init|reset")))
            return false;
        if (!is_do && !token_is(tokens, i, "while") && !token_is(tokens, i, "for"))
            continue;
        guint end = statement_end(file, is_do ? i + 1 : closer_of(file, i + 1) + 1);
        if (at < end)
            return !is_driven_by_other_call(file, is_do ? end + 2 : i + 1, at);
    }
    return false;
}

static void learn_call(const UserFile *file, json_object *function, guint body, guint at)
{
    json_object *site = json_map(json_map(file->reader->api, "call_sites"), json_text(function, "id"));
    if (json_integer(site, "count") >= MOST_SITES)
        return;
    json_set_integer(site, "count", json_integer(site, "count") + 1);
    g_autoptr(GArray) spans = tokens_arguments(file->tokens, at + 1);
    json_object *arguments = json_list(site, "arguments");
    for (guint i = 0; i < spans->len && i < json_count(json_member(function, "params")); i++)
        learn_argument(file,
                       i < json_count(arguments) ? json_object_array_get_idx(arguments, i) : json_append_map(arguments),
                       &(Site){body, at, spans}, g_array_index(spans, Span, i));
    learn_success(file, site, at);
    guint object = g_str_equal(json_text(function, "form"), "method") ? at - 2
                   : spans->len > 0                                   ? g_array_index(spans, Span, 0).end - 1
                                                                      : at;
    if (is_repeated(file, body, at, token_at(file->tokens, object)))
        json_set_integer(site, "in_loop", json_integer(site, "in_loop") + 1);
}

static void list_calls(const UserFile *file, guint body, int depth, json_object *sequence)
{
    for (guint i = body; i < closer_of(file, body) && json_count(sequence) < LONGEST_SEQUENCE; i++) {
        if (!token_is(file->tokens, i + 1, "("))
            continue;
        json_object *function = called_at(file, i);
        guint helper = GPOINTER_TO_UINT(g_hash_table_lookup(file->bodies, token_at(file->tokens, i)));
        if (function)
            json_include_text(sequence, json_text(function, "id"));
        else if (helper && helper != body && depth < MOST_INLINING &&
                 closer_of(file, helper) - helper < 8 * FARTHEST_TOKENS)
            list_calls(file, helper, depth + 1, sequence);
    }
}

static void add_sequence(const UserFile *file, guint body)
{
    json_object *sequences = json_list(file->reader->api, "sequences");
    if (json_count(sequences) >= MOST_SEQUENCES)
        return;
    g_autoptr(json_object) sequence = json_object_new_array();
    list_calls(file, body, 0, sequence);
    json_each (known, sequences)
        if (json_object_equal(known, sequence))
            return;
    if (json_count(sequence) > 1)
        json_object_array_add(sequences, g_steal_pointer(&sequence));
}

/* The opening braces of the file's functions. In old C, declarations of the parameters stand before one. */
static GArray *find_bodies(const UserFile *file)
{
    GArray *bodies = g_array_new(false, false, sizeof(guint));
    const char *name = "";
    for (guint i = 1; i < file->tokens->len; i++) {
        const char *before = token_at(file->tokens, i - 1);
        bool is_body = token_is(file->tokens, i, "{") && text_matches(before, "^([);]|const|endif)$");
        if (is_body) {
            g_array_append_val(bodies, i);
            g_hash_table_insert(file->bodies, (char *)name, GUINT_TO_POINTER(i));
        }
        if (token_is(file->tokens, i, "(") && is_identifier(before))
            name = before;
        if (is_body || token_is(file->tokens, i, "("))
            i = closer_of(file, i);
    }
    return bodies;
}

void read_call_sites(Reader *reader, const GPtrArray *tokens)
{
    g_autofree guint *closers = match_brackets(tokens);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    UserFile file = {reader, tokens, closers, by_name};
    g_autoptr(GArray) bodies = find_bodies(&file);
    for (guint i = 0; i < bodies->len; i++) {
        guint body = g_array_index(bodies, guint, i);
        for (guint at = body; at < closer_of(&file, body); at++) {
            json_object *function = called_at(&file, at);
            if (function)
                learn_call(&file, function, body, at);
        }
        add_sequence(&file, body);
    }
}
