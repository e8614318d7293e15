/* The inputs that a user names with -i. */
#pragma once

#include <glib.h>

#define TARGET_MAX_INPUT_BYTES (1 << 20) /* AFL++'s own limit */
#define CORPUS_MAX_FILES 500000
#define CORPUS_MAX_DEPTH 32

/* Absolute, sorted paths: the file itself, or the files in a directory and below it. Hidden names, empty files and
 * README.txt are passed over. A usage error if there is none. Free with g_strfreev(). */
char **corpus_list(const char *path, GError **error);

/*
 * The output directory of a campaign that aafl joins through a corpus folder. It lies beside that and is hidden, so
 * that libFuzzer would not read it even among its other folders.
 */
char *corpus_output_directory(const char *corpus);
/* The folder by which users know a campaign: the corpus if `output` is such a directory, else `output` itself. */
char *corpus_or_output(const char *output);
