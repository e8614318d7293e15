/* The inputs that a user names with -i. */
#pragma once

#include <glib.h>

#define TARGET_MAX_INPUT_BYTES (1 << 20) /* AFL++'s own limit */
#define CORPUS_MAX_FILES 500000
#define CORPUS_MAX_DEPTH 32

/* Absolute, sorted paths: the file itself, or the files in a directory and below it. Hidden names, empty files and
 * README.txt are passed over. A usage error if there is none. Free with g_strfreev(). */
char **corpus_list(const char *path, GError **error);
