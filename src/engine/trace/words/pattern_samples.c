#include "engine/trace/words/pattern_samples.h"

#include <stdint.h>
#include <string.h>
#include <wctype.h>

enum { MAX_SAMPLES = 16, MAX_SAMPLE_BYTES = 256, MAX_NESTING = 16, MAX_SCANNED_WIDTH = 32 };

/* Letters and digits come first, since they are the least likely to end a field. */
static const char preferred[] = "123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0_-./:+=@,;!#$%&*?^~|\\"
                                "<>()[]{}'\"` \t\r\n";

static GPtrArray *samples_new(const char *first)
{
    GPtrArray *samples = g_ptr_array_new_with_free_func(g_free);
    if (first)
        g_ptr_array_add(samples, g_strdup(first));
    return samples;
}

/* Reads a bracket expression from after its "[". Returns its first member, or 0. */
static char member_of_set(const char **at, const char *negations)
{
    bool members[UINT8_MAX + 1] = {0}, is_negated = **at && strchr(negations, **at);
    const char *first = *at + is_negated, *p = first;
    while (*p && (*p != ']' || p == first)) {
        const char *name_end = g_str_has_prefix(p, "[:") ? strstr(p + 2, ":]") : NULL;
        g_autofree char *name = name_end ? g_strndup(p + 2, (size_t)(name_end - p - 2)) : NULL;
        /* POSIX has no escapes here, but Perl's two commonest classes are harmless to accept. */
        const char *class_name = name                         ? name
                                 : g_str_has_prefix(p, "\\d") ? "digit"
                                 : g_str_has_prefix(p, "\\w") ? "alnum"
                                                              : NULL;
        bool is_range = !class_name && p[1] == '-' && p[2] && p[2] != ']';
        for (unsigned c = 1; c <= G_MAXINT8; c++)
            members[c] |= class_name ? iswctype(c, wctype(class_name)) != 0
                                     : c >= (uint8_t)p[0] && c <= (uint8_t)p[is_range ? 2 : 0];
        p = name ? name_end + 2 : p + (class_name ? 2 : is_range ? 3 : 1);
    }
    *at = p + (*p == ']');
    const char *member = preferred;
    while (*member && members[(uint8_t)*member] == is_negated)
        member++;
    return *member;
}

typedef struct {
    const char *at;
    bool is_basic; /* groups, alternatives and counts have a backslash */
    unsigned nesting;
} Parser;

static size_t operator_length(const Parser *parser, char symbol)
{
    bool is_escaped = parser->is_basic && symbol != '*';
    return (!is_escaped || *parser->at == '\\') && parser->at[is_escaped] == symbol ? 1u + is_escaped : 0;
}

static bool take_operator(Parser *parser, char symbol)
{
    size_t length = operator_length(parser, symbol);
    parser->at += length;
    return length > 0;
}

/* Takes both. Pairs the samples off, since all their combinations would be too many. */
static GPtrArray *join_samples(GPtrArray *heads, GPtrArray *tails)
{
    GPtrArray *joined = samples_new(NULL);
    for (unsigned i = 0; heads->len > 0 && tails->len > 0 && i < MAX(heads->len, tails->len); i++) {
        const char *head = heads->pdata[i % heads->len], *tail = tails->pdata[i % tails->len];
        if (strlen(head) + strlen(tail) <= MAX_SAMPLE_BYTES)
            g_ptr_array_add(joined, g_strconcat(head, tail, NULL));
    }
    g_ptr_array_unref(heads);
    g_ptr_array_unref(tails);
    return joined;
}

static GPtrArray *parse_alternatives(Parser *parser);

static char escaped_character(char letter)
{
    static const char letters[] = "dwsDWStnrbBAZz<>", meanings[sizeof letters] = "1a a-a\t\n\r";
    const char *found = strchr(letters, letter);
    return found ? meanings[found - letters] : letter;
}

static GPtrArray *parse_atom(Parser *parser)
{
    if (parser->nesting < MAX_NESTING && take_operator(parser, '(')) {
        parser->at += g_str_has_prefix(parser->at, "?:") || g_str_has_prefix(parser->at, "?i") ? 2 : 0;
        parser->nesting++;
        GPtrArray *group = parse_alternatives(parser);
        parser->nesting--;
        take_operator(parser, ')');
        return group;
    }
    char text[] = {*parser->at++, '\0'};
    if (*text == '[')
        *text = member_of_set(&parser->at, "^");
    else if (*text == '\\' && *parser->at)
        *text = escaped_character(*parser->at++);
    else if (*text == '.' || *text == '^' || *text == '$')
        *text = *text == '.' ? 'a' : '\0';
    return samples_new(text);
}

/* The fewest repeats that the atom before may have. */
static uint64_t parse_count(Parser *parser)
{
    uint64_t least = !(take_operator(parser, '*') || take_operator(parser, '?'));
    take_operator(parser, '+');
    size_t brace = operator_length(parser, '{');
    if (brace && g_ascii_isdigit(parser->at[brace]) && strchr(parser->at, '}')) {
        least = g_ascii_strtoull(parser->at + brace, NULL, 10);
        parser->at = strchr(parser->at, '}') + 1;
    }
    take_operator(parser, '?');
    return MIN(least, MAX_SAMPLE_BYTES);
}

static GPtrArray *parse_sequence(Parser *parser)
{
    GPtrArray *samples = samples_new("");
    while (*parser->at && !operator_length(parser, '|') && !(parser->nesting && operator_length(parser, ')'))) {
        g_autoptr(GPtrArray) atom = parse_atom(parser);
        uint64_t least = parse_count(parser);
        if (least == 0)
            g_ptr_array_add(atom, g_strdup(""));
        for (uint64_t i = 0; i < MAX(least, 1); i++)
            samples = join_samples(samples, g_ptr_array_ref(atom));
    }
    return samples;
}

static GPtrArray *parse_alternatives(Parser *parser)
{
    GPtrArray *samples = parse_sequence(parser);
    while (take_operator(parser, '|'))
        g_ptr_array_extend_and_steal(samples, parse_sequence(parser));
    g_ptr_array_set_size(samples, (int)MIN(samples->len, MAX_SAMPLES));
    return samples;
}

GPtrArray *samples_of_regex(const char *pattern)
{
    /* An extended expression may have a literal parenthesis, but then it has some bare operator too. */
    bool is_basic =
        strstr(pattern, "\\{") || strstr(pattern, "\\|") || (strstr(pattern, "\\(") && !strpbrk(pattern, "+{|"));
    return parse_alternatives(&(Parser){pattern, is_basic, 0});
}

bool looks_like_regex(const char *text)
{
    static const char *const signs[] = {"]+", "]*", "]{", "]\\{", "]\\+", "]?",  ")+",
                                        ")*", ")?", ".*", ".+",   "\\.",  "\\d", "[[:"};
    bool found =
        strlen(text) > 2 && (*text == '^' || g_str_has_suffix(text, "$") || (strchr(text, '|') && !strchr(text, ' ')) ||
                             strstr(text, "[0-9") || strstr(text, "[a-z"));
    for (size_t i = 0; i < G_N_ELEMENTS(signs) && !found; i++)
        found = strstr(text, signs[i]) && !strstr(text, "%.*");
    return found;
}

GPtrArray *samples_of_glob(const char *pattern)
{
    g_autoptr(GString) sample = g_string_new(NULL);
    while (*pattern) {
        char next = *pattern++;
        if (next == '[')
            next = member_of_set(&pattern, "^!");
        else if (next == '\\' && *pattern)
            next = *pattern++;
        else if (next == '*' || next == '?')
            next = 'a';
        g_string_append_c(sample, next);
    }
    return samples_new(sample->str);
}

/* Reads a conversion from after its "%", and appends a field for it. Returns whether it stores the field. */
static bool append_conversion(GString *sample, const char **format)
{
    bool stores = **format != '*';
    char *after_width;
    uint64_t width = g_ascii_strtoull(*format + !stores, &after_width, 10);
    const char *at = after_width + strspn(after_width, "mhlLqjzt'");
    char kind = *at;
    *format = at + (kind != '\0');
    if (kind == '%')
        g_string_append_c(sample, '%');
    if (kind == '%' || kind == 'n' || !kind)
        return false;
    char character = kind == '[' ? member_of_set(format, "^") : kind == 's' || kind == 'c' ? 'a' : '1';
    /* Only its width ends a field that another follows at once. */
    bool is_filled = kind == 'c' || **format == '%' || g_ascii_isalnum(**format);
    for (uint64_t i = 0; i < (is_filled ? CLAMP(width, 1, MAX_SCANNED_WIDTH) : 1); i++)
        g_string_append_c(sample, character);
    return stores;
}

GPtrArray *samples_of_scanf(const char *format, unsigned *conversions)
{
    g_autoptr(GString) sample = g_string_new(NULL);
    for (*conversions = 0; *format;) {
        char next = *format++;
        if (next == '%')
            *conversions += append_conversion(sample, &format);
        else if (sample->len > 0 || !g_ascii_isspace(next))
            g_string_append_c(sample, next);
    }
    return samples_new(sample->str);
}
