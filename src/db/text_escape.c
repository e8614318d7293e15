#include "db/text_escape.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define ESCAPE_BASE 0xEF00
#define ESCAPE_FIRST_BYTE '\xEE' /* of each, in UTF-8 */

static bool is_escape(gunichar character)
{
    return character >= ESCAPE_BASE + 0x80 && character <= ESCAPE_BASE + 0xFF;
}

char *escape_for_database(const char *bytes)
{
    GString *text = g_string_new(NULL);
    while (*bytes) {
        gunichar character = g_utf8_get_char_validated(bytes, -1);
        /* A real character from the escapes' range is spelled out byte by byte as well. */
        if (!g_unichar_validate(character) || is_escape(character)) {
            g_string_append_unichar(text, ESCAPE_BASE + (guchar)*bytes++);
        } else {
            g_string_append_unichar(text, character);
            bytes = g_utf8_next_char(bytes);
        }
    }
    return g_string_free(text, false);
}

char *unescape_from_database(const char *text)
{
    if (!strchr(text, ESCAPE_FIRST_BYTE))
        return g_strdup(text);
    GString *bytes = g_string_new(NULL);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (is_escape(character))
            g_string_append_c(bytes, (char)(character - ESCAPE_BASE));
        else
            g_string_append_unichar(bytes, character);
    }
    return g_string_free(bytes, false);
}
