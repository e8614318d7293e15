/* Short texts that a pattern accepts. Each function returns a GPtrArray of strings, which is empty if it finds none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Between them, the samples take each alternative, and have each optional part and lack it. */
GPtrArray *samples_of_regex(const char *pattern);
GPtrArray *samples_of_glob(const char *pattern);
/* Sets *conversions to what scanf() returns when all of the format matches. */
GPtrArray *samples_of_scanf(const char *format, unsigned *conversions);

/* Whether a string of the program is more likely a regular expression than a message. */
bool looks_like_regex(const char *text);
