/* Identifiers read as words. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* "parseHTTPHeader_v2" gives "parse http header v 2". The text is interned. */
const char *name_words(const char *identifier);
/* Whether any word is one of `wanted`, which are parted by spaces. There "*end" and "start*" match a part. */
bool words_have(const char *words, const char *wanted);
/* How many words two names share, apart from those in `ignored`. */
int words_shared(const char *first, const char *second, const char *ignored);
/* The length of the start that two texts share. */
size_t shared_start(const char *first, const char *second);
/* Returns the first place where the identifier stands as a whole word, or NULL. */
const char *find_word(const char *text, const char *name);
