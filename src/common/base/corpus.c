#include "common/base/corpus.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"

static bool add_file(GPtrArray *files, const char *path, const struct stat *status, GError **error)
{
    if (!S_ISREG(status->st_mode) || status->st_size == 0)
        return true;
    if (access(path, R_OK) < 0)
        return fail_usage(error, "cannot read the input %s: %s; change its mode or move it", path, g_strerror(errno));
    if (files->len == CORPUS_MAX_FILES)
        return fail_usage(error, "there are more than %d inputs; reduce them with afl-cmin", CORPUS_MAX_FILES);
    g_ptr_array_add(files, g_strdup(path));
    return true;
}

static bool add_directory(GPtrArray *files, const char *directory, int depth, GError **error)
{
    if (depth > CORPUS_MAX_DEPTH)
        return fail_usage(error, "%s is nested more than %d deep; move its inputs up", directory, CORPUS_MAX_DEPTH);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, &cause);
    if (!entries)
        return fail_usage(error, "%s; change its mode or move it", cause->message);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (name[0] == '.' || g_str_equal(name, "README.txt") || stat(path, &status) < 0)
            continue;
        /* A link to a directory could lead in a circle. */
        bool descend = S_ISDIR(status.st_mode) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (!(descend ? add_directory(files, path, depth + 1, error) : add_file(files, path, &status, error)))
            return false;
    }
    return true;
}

char **corpus_list(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    struct stat status;
    if (stat(absolute, &status) < 0) {
        fail_usage(error, "no seeds at %s: %s; give -i a file or directory of sample inputs", path, g_strerror(errno));
        return NULL;
    }
    if (!(S_ISDIR(status.st_mode) ? add_directory(files, absolute, 0, error)
                                  : add_file(files, absolute, &status, error)))
        return NULL;
    if (files->len == 0) {
        fail_usage(error, "no seeds in %s; give -i at least one regular file that is not empty", path);
        return NULL;
    }
    g_ptr_array_sort(files, text_compare_pointed);
    g_ptr_array_add(files, NULL);
    return (char **)g_ptr_array_steal(files, NULL);
}

char *corpus_output_directory(const char *corpus)
{
    g_autofree char *absolute = g_canonicalize_filename(corpus, NULL), *real = real_path(absolute);
    g_autofree char *parent = g_path_get_dirname(real), *name = g_path_get_basename(real);
    g_autofree char *hidden = g_strconcat(".", name, ".aafl", NULL);
    return path_join(parent, hidden);
}

char *corpus_or_output(const char *output)
{
    g_autofree char *parent = g_path_get_dirname(output), *hidden = g_path_get_basename(output);
    if (hidden[0] != '.' || !g_str_has_suffix(hidden + 1, ".aafl") || g_str_equal(hidden, "..aafl"))
        return g_strdup(output);
    *strrchr(hidden, '.') = '\0';
    return path_join(parent, hidden + 1);
}
