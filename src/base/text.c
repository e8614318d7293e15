#include "base/text.h"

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
        /* Relative to the length, or a shortened word would be nearest to any short name. */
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
