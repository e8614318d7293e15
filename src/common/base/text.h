/* Text for people. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A copy that is safe for a terminal: control characters and invalid UTF-8 become \xNN. */
char *text_printable(const char *text);

/* printf() of one line on standard output, made printable and flushed. It adds the newline. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The name with the least edit distance (Levenshtein), ignoring case. `names` ends with NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* "" for one, else "s". */
const char *plural(gint64 count);

/* For g_ptr_array_sort() on texts. */
int text_compare_pointed(const void *first, const void *second);
/* Whether a regular expression matches anywhere. The pattern must be a constant. */
bool text_matches(const char *text, const char *pattern);
/* The first group of the first match, or NULL. */
char *text_capture(const char *text, const char *pattern);
/* A constant pattern, compiled once for bytes, with ^ and $ at each line. Borrowed. */
const GRegex *text_regex(const char *pattern);
/* Goes through the matches in a text. */
#define text_each_match(match, text, pattern)                                                                          \
    for (g_autoptr(GMatchInfo) match = text_first_match(text, pattern); g_match_info_matches(match);                   \
         g_match_info_next(match, NULL))
GMatchInfo *text_first_match(const char *text, const char *pattern);
/* A name for a file: what is no letter, digit, dot or underscore becomes a dash. */
char *text_slug(const char *text);

/* In columns of a terminal. These three take only valid UTF-8. */
int character_width(gunichar character);
int text_width(const char *text);
/* Lines of at most `width` columns, broken at spaces where there are any. */
GPtrArray *text_wrap(const char *text, int width);
