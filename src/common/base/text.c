#include "common/base/text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_COMPARED 64

/* Format characters include the overrides that reorder a line. */
static bool is_harmless(gunichar character)
{
    if (!g_unichar_validate(character))
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT && type != G_UNICODE_LINE_SEPARATOR &&
           type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_printable(const char *text)
{
    GString *printable = g_string_new(NULL);
    while (*text) {
        if (is_harmless(g_utf8_get_char_validated(text, -1))) {
            const char *next = g_utf8_next_char(text);
            g_string_append_len(printable, text, next - text);
            text = next;
        } else {
            g_string_append_printf(printable, "\\x%02x", (guchar)*text++);
        }
    }
    return g_string_free(printable, FALSE);
}

void print_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = text_printable(line);
    puts(printable);
    fflush(stdout);
}

static size_t edit_distance(const char *word, const char *name)
{
    size_t length = strnlen(word, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(word[i - 1]) != g_ascii_tolower(*name));
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *names)
{
    const char *nearest = NULL;
    double least = G_MAXDOUBLE;
    for (; *names; names++) {
        /* The distance is relative to the length, or a shortened word would be nearest to any short name. */
        double distance = (double)edit_distance(word, *names) / (double)MAX(strlen(word), strlen(*names));
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

int text_compare_pointed(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

const GRegex *text_regex(const char *pattern)
{
    static GHashTable *compiled;
    if (!compiled)
        compiled = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (char *)pattern, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL));
    return g_hash_table_lookup(compiled, pattern);
}

GMatchInfo *text_first_match(const char *text, const char *pattern)
{
    GMatchInfo *match = NULL;
    g_regex_match(text_regex(pattern), text ? text : "", 0, &match);
    return match;
}

bool text_matches(const char *text, const char *pattern)
{
    return text && g_regex_match(text_regex(pattern), text, 0, NULL);
}

char *text_capture(const char *text, const char *pattern)
{
    g_autoptr(GMatchInfo) match = text_first_match(text, pattern);
    return g_match_info_matches(match) ? g_match_info_fetch(match, 1) : NULL;
}

char *text_slug(const char *text)
{
    g_autofree char *dashed = g_regex_replace_literal(text_regex("[^A-Za-z0-9_.]+"), text, -1, 0, "-", 0, NULL);
    return g_regex_replace_literal(text_regex("^[-.]+|-$"), dashed, -1, 0, "", 0, NULL);
}

int character_width(gunichar character)
{
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(g_utf8_get_char(text));
    return width;
}

GPtrArray *text_wrap(const char *text, int width)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    while (*text) {
        const char *end = text, *space = NULL;
        for (int used = 0; *end; end = g_utf8_next_char(end)) {
            space = *end == ' ' && end > text ? end : space;
            if ((used += character_width(g_utf8_get_char(end))) > width && end > text)
                break;
        }
        end = *end && space ? space : end;
        g_ptr_array_add(lines, g_strndup(text, end - text));
        text = end + (*end == ' ');
    }
    return lines;
}
