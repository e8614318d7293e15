#include "harness/arena/compiled_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "findings/finding_folder.h"
#include "harness/library/source_fetch.h"
#include "harness/vet/harness_compile.h"

/* A link may lead out of the workspace. */
static bool is_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static GPtrArray *paths_in(const char *parent, const char *name)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *directory = path_join(parent, name);
    g_autoptr(GDir) entries = is_directory(parent) && is_directory(directory) ? g_dir_open(directory, 0, NULL) : NULL;
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        g_ptr_array_add(paths, path_join(directory, entry));
    return paths;
}

static void close_lock(void *descriptor)
{
    close(*(int *)descriptor);
}

static bool take_lock(GArray *locks, const char *directory, const char *name, Cleaning *result, GError **error)
{
    g_autofree char *path = path_join(directory, name);
    g_autoptr(GError) cause = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    int held = lock_file(path, 0, &cause);
    if (held >= 0)
        g_array_append_val(locks, held);
    else if (errno == EWOULDBLOCK)
        result->is_in_use = true;
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return held >= 0 || cause;
}

/* ELF, an archive, or LLVM's bitcode. */
static bool is_compiled(const char *path)
{
    char start[8] = "";
    FILE *file = fopen(path, "re");
    bool was_read = file && fread(start, 1, sizeof start - 1, file) == sizeof start - 1;
    if (file)
        fclose(file);
    return was_read && text_matches(start, "\\A(\\x7fELF|!<arch>|BC\\xc0\\xde)");
}

static void list_in_build(GPtrArray *doomed, const char *build, bool keeps_shared_libraries)
{
    g_autofree char *work = path_join(build, "work");
    g_autoptr(GPtrArray) files = is_directory(build) && is_directory(work) ? files_below(work) : NULL;
    each_of (const char, path, files)
        if (!fetch_is_as_packed(path) && !(keeps_shared_libraries && text_matches(path, "\\.so(\\.[^/]*)?\\z")) &&
            is_compiled(path))
            g_ptr_array_add(doomed, g_strdup(path));
}

/* Inputs can be programs too, so only those count that aafl has noted as its own. */
static void list_in_run(GPtrArray *doomed, const char *run)
{
    g_autoptr(GPtrArray) harnesses = paths_in(run, "harnesses");
    each_of (const char, harness, harnesses) {
        g_autoptr(GPtrArray) files = paths_in(harness, ".");
        each_of (const char, path, files) {
            g_autofree char *note = g_strconcat(path, HARNESS_BUILD_NOTE, NULL);
            if (g_file_test(note, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(doomed, g_canonicalize_filename(path, NULL));
        }
    }
}

bool compiled_files_remove(const char *project_directory, bool pretends, Cleaning *result, GError **error)
{
    g_autoptr(GArray) locks = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(locks, close_lock);
    if (!take_lock(locks, project_directory, "build.lock", result, error))
        return false;
    g_autoptr(GPtrArray) runs = paths_in(project_directory, "runs"), builds = paths_in(project_directory, "builds");
    g_autoptr(GPtrArray) doomed = g_ptr_array_new_with_free_func(g_free);
    bool has_findings = false;
    each_of (const char, run, runs) {
        /* A run that begins now waits for the lock of the builds, so these need not be held. */
        g_autoptr(GArray) of_run = g_array_new(false, false, sizeof(int));
        g_array_set_clear_func(of_run, close_lock);
        for (char **name = WORDS("command.lock", "harnessd.lock", "replaying.lock"); *name; name++)
            if (!take_lock(of_run, run, *name, result, error))
                return false;
        g_autoptr(GPtrArray) findings = paths_in(run, FINDINGS_FOLDER);
        has_findings |= findings->len > 0;
        list_in_run(doomed, run);
    }
    if (result->is_in_use)
        return true;
    each_of (const char, build, builds)
        list_in_build(doomed, build, has_findings);
    each_of (const char, path, doomed) {
        struct stat status;
        if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
            continue;
        if (!pretends && unlink(path) < 0)
            return fail_errno(error, "cannot remove %s", path);
        result->files++;
        /* A finding may have another link to it. */
        result->bytes += status.st_nlink == 1 ? (guint64)status.st_blocks * S_BLKSIZE : 0;
    }
    return true;
}
