/* Text for people. */
#pragma once

#include <glib.h>

/* A copy that is safe for a terminal: control characters and invalid UTF-8 become \xNN. */
char *text_printable(const char *text);

/* printf() of one line on standard output, made printable and flushed. It adds the newline. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The name that is the fewest edits away, ignoring case. `names` ends with NULL. */
const char *text_nearest(const char *word, const char *const *names);

/* "" for one, else "s". */
const char *plural(gint64 count);
