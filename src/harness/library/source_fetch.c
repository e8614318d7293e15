#include "harness/library/source_fetch.h"

#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/result_folder.h"
#include "common/base/text.h"
#include "common/config/library_keys.h"
#include "common/spawn/sandbox.h"
#include "harness/library/downloads.h"
#include "harness/library/git_history.h"
#include "harness/library/oss_fuzz.h"
#include "harness/library/tracked_files.h"

#define ARCHIVE_NAME "\\.(tar(\\.\\w+)?|t[gbx]z2?|zip)(\\?.*)?$"

/* An earlier build's products would be taken for up to date. */
static const char *const products[] = {"*.o",    "*.lo",  "*.a",        "*.la",           "*.so",
                                       "*.so.*", ".libs", "CMakeFiles", "CMakeCache.txt", "config.status"};
static const char *const secrets[] = {".git",   ".git-credentials", ".env",    ".env.*", ".envrc",
                                      ".netrc", ".npmrc",           ".pypirc", ".ssh",   ".aws"};

bool fetch_is_as_packed(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime == FETCH_FILE_TIME;
}

/* The one folder that a release's archive holds, or else the archive's top. */
static char *unpack_release(const char *source, const char *directory, GError **error)
{
    g_autofree char *copy = path_join(directory, text_matches(source, "\\.zip(\\?|$)") ? "release.zip" : "release");
    g_autofree char *top = path_join(directory, "unpacked");
    bool is_url = library_source_is_url(source);
    if ((is_url && !fetch_file(source, copy, FETCH_SECONDS, error)) || !make_directory(top, 0700, error) ||
        !fetch_unpack(is_url ? copy : source, top, error))
        return NULL;
    g_autoptr(GDir) entries = g_dir_open(top, 0, NULL);
    g_autofree char *first = path_join(top, g_dir_read_name(entries));
    bool is_alone = !g_dir_read_name(entries) && g_file_test(first, G_FILE_TEST_IS_DIR) &&
                    !g_file_test(first, G_FILE_TEST_IS_SYMLINK);
    return is_alone ? g_steal_pointer(&first) : g_steal_pointer(&top);
}

static char *obtain(json_object *spec, const char *directory, json_object *fetched, GError **error)
{
    const char *source = json_text(spec, "source"), *ref = json_text(spec, "ref");
    bool is_url = library_source_is_url(source);
    if (!is_url && !g_file_test(source, G_FILE_TEST_EXISTS)) {
        fail_usage(error, "the source %s does not exist; give a directory, a tarball or a git URL", source);
        return NULL;
    }
    if (is_url ? text_matches(source, ARCHIVE_NAME) : g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return unpack_release(source, directory, error);
    bool clones = is_url || ref || g_str_has_suffix(source, ".git");
    g_autofree char *tree = clones ? path_join(directory, "clone") : g_strdup(source);
    if (clones && !fetch_repository(source, ref, tree, error))
        return NULL;
    json_object_object_add(fetched, "changes", history_changes(tree, directory));
    return g_steal_pointer(&tree);
}

static bool pack(json_object *spec, const char *tree, const char *folder, const char *tar, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *rename = g_strdup_printf("--transform=s,^\\.,%s,S", folder);
    add_words(words, "tar", FETCH_TAR_OPTIONS, rename, "-cf", tar, "-C", tree);
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++)
        add_words(words, "--exclude", products[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        add_words(words, "--exclude", secrets[i]);
    add_words(words, "--exclude-tag-all=" FETCH_BUNDLE_MARK, "--exclude-tag-all=" RESULT_EARLIER_MARK, "--anchored",
              "--no-wildcards");
    g_autofree char *top = real_path(tree);
    for (char **key = WORDS("workspace", "out", "arena_file"); *key; key++) {
        g_autofree char *path = json_text(spec, *key) ? real_path(json_text(spec, *key)) : NULL;
        g_autofree char *member = path && path_within(path, top) ? path_join(".", path_within(path, top)) : NULL;
        if (member)
            add_words(words, "--exclude", member);
    }
    add_words(words, ".");
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return child_run(&(ChildOptions){.argv = argv}, FETCH_SECONDS, NULL, error);
}

/* What was cloned, downloaded or unpacked lies in `directory`. An archive with a repository is a packed working tree.
 */
static json_object *list_tracked(json_object *spec, const char *tree, const char *directory)
{
    g_autofree char *repository = path_join(tree, ".git");
    bool is_working_tree =
        json_text(spec, "source") && (!path_within(tree, directory) || g_file_test(repository, G_FILE_TEST_EXISTS));
    return is_working_tree ? tracked_list_of(tree, json_text(spec, "project"), directory) : tracked_list_of_all();
}

json_object *fetch_source(json_object *spec, const char *directory, GError **error)
{
    g_autoptr(json_object) fetched = json_object_new_object();
    const char *project = json_text(spec, "project");
    json_set_text(fetched, "workdir", project);
    bool is_own = json_text(spec, "source") != NULL;
    g_autofree char *tree =
        is_own ? obtain(spec, directory, fetched, error) : oss_fuzz_assemble(spec, directory, fetched, error);
    g_autofree char *tar = path_join(directory, "source.tar");
    g_autofree char *hash =
        tree && pack(spec, tree, is_own ? project : ".", tar, error) ? sha256_of_file(tar, error) : NULL;
    if (!hash)
        return NULL;
    g_autoptr(json_object) tracked = list_tracked(spec, tree, directory);
    g_autofree char *list = path_join(directory, TRACKED_LIST), *whole_hash = tracked_list_hash(tracked, hash);
    json_set_text(fetched, "tar", tar);
    json_set_text(fetched, "hash", whole_hash);
    return json_save(tracked, list, error) ? g_steal_pointer(&fetched) : NULL;
}
