/* For tests that work on files. GLib's own G_TEST_OPTION_ISOLATE_DIRS leaks, which fails under ASan. */
#pragma once

#include <string.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"

static inline void scratch_leave(void *directory)
{
    g_assert_cmpint(chdir("/"), ==, 0);
    remove_tree(directory);
    g_free(directory);
}

/* Enters an empty directory, which is removed after the test, and returns its path. */
static inline const char *scratch_enter(void)
{
    char *directory = g_dir_make_tmp("aafl-test-XXXXXX", NULL);
    g_assert_true(directory && chdir(directory) == 0);
    g_test_queue_destroy(scratch_leave, directory);
    return directory;
}

static inline void scratch_write(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(directory, 0700), ==, 0);
    unlink(path);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static inline void assert_contains(const char *text, const char *phrase)
{
    if (!text || !strstr(text, phrase))
        g_error("\"%s\" is not in \"%s\"", phrase, text ? text : "(null)");
}

/* Clears the error. */
static inline void assert_usage_error(GError **error, const char *phrase)
{
    assert_contains(*error ? (*error)->message : NULL, phrase);
    g_assert_error(*error, AAFL_ERROR, AAFL_ERROR_USAGE);
    g_clear_error(error);
}

/* That `path` is `name` under the working directory. */
static inline void assert_path(const char *path, const char *name)
{
    g_autofree char *expected = g_canonicalize_filename(name, NULL);
    g_assert_cmpstr(path, ==, expected);
}

/* `text` with a few characters replaced by ones from `alphabet`. */
static inline char *scramble(GRand *random, const char *text, const char *alphabet)
{
    char *copy = g_strdup(text);
    for (int changes = g_rand_int_range(random, 1, 5); changes > 0; changes--)
        copy[g_rand_int_range(random, 0, (int)strlen(text))] =
            alphabet[g_rand_int_range(random, 0, (int)strlen(alphabet) + 1)];
    return copy;
}
