/*
 * A tracked file is one in git's index, in the repository or a submodule, with the content that it has now. The public
 * headers, and those that they include, count as read. If the build's scripts mention a private file that the build did
 * not read, such as a prerequisite of make, the bundle gets an empty file of that name.
 */
#include "harness/library/private_files.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/library/downloads.h"
#include "harness/library/source_fetch.h"
#include "harness/library/source_tree.h"
#include "harness/library/tracked_files.h"

#define MOST_SCRIPT_BYTES (64 << 20)
#define WORD_BYTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.+-"

/*
 * The list is {name in source.tar: {stub, studied}}. With `stub`, the build may need the name to exist, as make does
 * for a prerequisite: the bundle gets an empty file, or the directory or link. With `studied`, it is a test, example or
 * harness that aafl parsed.
 */
struct PrivateFiles {
    char *src;
    json_object *tracked, *list;
};

PrivateFiles *private_files_new(const json_object *build)
{
    g_autofree char *path = path_join(json_text(build, "directory"), TRACKED_LIST);
    PrivateFiles *files = g_new(PrivateFiles, 1);
    *files =
        (PrivateFiles){path_join(json_text(build, "work"), "src"), json_load(path, NULL), json_object_new_object()};
    FTS *walk = fts_open(WORDS(files->src), FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *file; walk && (file = fts_read(walk));) {
        const char *name = path_within(file->fts_path, files->src);
        if (!name || file->fts_info == FTS_D)
            continue;
        /* A directory comes after its files, and is private only if they all are. */
        if (file->fts_number || tracking_of(files->tracked, name) == TRACKING_YES)
            file->fts_parent->fts_number = 1;
        else
            json_map(files->list, name);
    }
    if (walk)
        fts_close(walk);
    return files;
}

void private_files_free(PrivateFiles *files)
{
    if (!files)
        return;
    json_object_put(files->list);
    json_object_put(files->tracked);
    g_free(files->src);
    g_free(files);
}

bool private_files_exist(const PrivateFiles *files)
{
    return json_object_object_length(files->list) > 0;
}

static json_object *entry_at(const PrivateFiles *files, const char *path)
{
    const char *name = path_within(path, files->src);
    return name ? json_member(files->list, name) : NULL;
}

/* The directories above it are needed with it. */
static void make_public(PrivateFiles *files, const char *path)
{
    for (g_autofree char *part = g_strdup(path); path_within(part, files->src); *strrchr(part, '/') = '\0')
        json_object_object_del(files->list, path_within(part, files->src));
}

static void make_stub(PrivateFiles *files, const char *path)
{
    for (g_autofree char *part = g_strdup(path); entry_at(files, part); *strrchr(part, '/') = '\0')
        json_set_flag(entry_at(files, part), "stub", true);
}

static GPtrArray *private_paths(const PrivateFiles *files)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    json_object_object_foreach (files->list, name, entry)
        if (entry)
            g_ptr_array_add(paths, path_join(files->src, name));
    return paths;
}

/* Adds the text's words to `known`, or else tells whether they are all there. */
static bool scan_words(const char *text, GHashTable *known, bool adds)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = text + strcspn(text, WORD_BYTES); *at; at += strcspn(at, WORD_BYTES)) {
        size_t length = strspn(at, WORD_BYTES);
        bool is_known = g_hash_table_contains(known, g_string_append_len(g_string_truncate(word, 0), at, length)->str);
        if (!is_known && !adds)
            return false;
        if (!is_known)
            g_hash_table_add(known, g_strdup(word->str));
        at += length;
    }
    return true;
}

/* The words of the build's command, and of the scripts that it read or wrote. */
static GHashTable *words_of_build(json_object *build, const GPtrArray *present, const ReadWatch *watch)
{
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_each (option, json_member(json_member(build, "way"), "args"))
        scan_words(json_object_get_string(option), words, true);
    each_of (const char, path, present) {
        bool may_be_script = (read_watch_saw(watch, path) || !fetch_is_as_packed(path)) && !tree_is_source(path) &&
                             !tree_is_header(path) && !text_matches(path, "\\.([oa]|so)$");
        g_autofree char *text = may_be_script ? read_text(path, MOST_SCRIPT_BYTES) : NULL;
        if (text)
            scan_words(text, words, true);
    }
    return words;
}

/* inotify tells nothing of a file that the build only looks for, so one that its scripts mention is taken for such. */
static void find_stubs(PrivateFiles *files, json_object *build, const GPtrArray *paths, const ReadWatch *watch)
{
    g_autoptr(GPtrArray) present = files_below(json_text(build, "work"));
    g_autoptr(GHashTable) words = words_of_build(build, present, watch);
    each_of (const char, path, paths)
        if (scan_words(strrchr(path, '/') + 1, words, false))
            make_stub(files, path);
    each_of (const char, path, present) {
        g_autofree char *directory = fetch_is_as_packed(path) ? NULL : g_path_get_dirname(path);
        while (directory && path_within(directory, files->src) && !entry_at(files, directory))
            *strrchr(directory, '/') = '\0';
        if (directory)
            make_stub(files, directory);
    }
}

static bool is_named(json_object *spec, const json_object *build, const char *path)
{
    for (char **key = WORDS("headers", "harnesses", "config.pin", "seeds"); *key; key++)
        if (tree_matches(build, json_member(spec, *key), path))
            return true;
    return false;
}

void private_files_withhold(PrivateFiles *files, json_object *spec, json_object *build, const ReadWatch *watch)
{
    if (!watch)
        return;
    if (!read_watch_is_complete(watch))
        log_warning("the bundle may lack files that the build read and that git does not track; raise the sysctls "
                    "fs.inotify.max_user_watches and fs.inotify.max_queued_events, and give --force");
    g_autoptr(GPtrArray) paths = private_paths(files);
    each_of (const char, path, paths)
        if (read_watch_saw(watch, path) && !g_file_test(path, G_FILE_TEST_IS_DIR))
            make_public(files, path);
    find_stubs(files, build, paths, watch);
    unsigned removed = 0;
    const char *example = NULL;
    each_of (const char, path, paths) {
        bool may_be_studied =
            tree_is_code(path) && tracking_of(files->tracked, path_within(path, files->src)) != TRACKING_IGNORED;
        if (entry_at(files, path) && fetch_is_as_packed(path) && !may_be_studied && !is_named(spec, build, path) &&
            unlink(path) == 0 && removed++ == 0)
            example = tree_short_path(build, path);
    }
    if (removed > 0)
        log_info("leaving out %u file%s that git does not track and the build did not read, such as %s; name any "
                 "samples among them in seeds:",
                 removed, plural(removed), example);
}

bool private_files_is_untracked(const PrivateFiles *files, const char *path)
{
    return entry_at(files, path) && tracking_of(files->tracked, path_within(path, files->src)) != TRACKING_UNKNOWN;
}

bool private_files_save(PrivateFiles *files, json_object *build, json_object *api, GError **error)
{
    json_each (header, json_member(api, "header_files"))
        make_public(files, json_object_get_string(header));
    json_each (user, json_member(build, "users"))
        if (entry_at(files, json_object_get_string(user)))
            json_set_flag(entry_at(files, json_object_get_string(user)), "studied", true);
    /* The files that the build read may have been reached through a link. */
    g_autoptr(GPtrArray) paths = private_paths(files);
    each_of (const char, path, paths) {
        g_autofree char *target = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? real_path(path) : NULL;
        if (target && path_within(target, files->src) && !entry_at(files, target))
            make_public(files, path);
    }
    g_autofree char *path = path_join(json_text(build, "directory"), PRIVATE_LIST);
    return json_save(files->list, path, error);
}

json_object *private_list_load(const json_object *build)
{
    g_autofree char *path = path_join(json_text(build, "directory"), PRIVATE_LIST);
    return json_load(path, NULL);
}

bool private_list_hides(const json_object *list, const json_object *build, const char *path)
{
    g_autofree char *src = path_join(json_text(build, "work"), "src");
    const json_object *entry = path_within(path, src) ? json_member(list, path_within(path, src)) : NULL;
    return entry && !json_flag(entry, "studied");
}

static bool prune(const char *path, bool is_stub, GError **error)
{
    struct stat status;
    if (lstat(path, &status) < 0 || (is_stub && !S_ISREG(status.st_mode)))
        return true;
    if (remove(path) < 0)
        return fail_errno(error, "cannot remove %s", path);
    return !is_stub ||
           g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, (int)status.st_mode & 0777, error);
}

/* A list has each directory after its files. */
static bool prune_all(const GPtrArray *builds, const char *copy, GError **error)
{
    g_autoptr(json_object) lists = json_object_new_array();
    each_of (const json_object, build, builds) {
        json_object *list = private_list_load(build);
        if (!list)
            return fail(error, "the build in %s has lost its " PRIVATE_LIST "; resume the run to build it again",
                        json_text(build, "directory"));
        json_object_array_add(lists, list);
    }
    json_object_object_foreach (json_object_array_get_idx(lists, 0), name, entry) {
        bool is_private = entry != NULL, is_stub = false;
        json_each (list, lists) {
            is_private &= json_member(list, name) != NULL;
            is_stub |= json_flag(json_member(list, name), "stub");
        }
        g_autofree char *path = path_join(copy, name);
        if (is_private && !prune(path, is_stub, error))
            return false;
    }
    return true;
}

GBytes *private_list_pack(const GPtrArray *builds, GError **error)
{
    const json_object *base = builds->pdata[0];
    g_autofree char *scratch = path_join(json_text(base, "directory"), "packing-XXXXXX");
    if (!g_mkdtemp(scratch)) {
        fail_errno(error, "cannot make %s", scratch);
        return NULL;
    }
    g_autofree char *copy = path_join(scratch, "src"), *tar = path_join(scratch, "source.tar.gz");
    char **argv = WORDS("tar", FETCH_TAR_OPTIONS, "--use-compress-program=gzip -1n", "-cf", tar, "-C", copy, ".");
    g_autoptr(GMappedFile) file =
        make_directory(copy, 0755, error) && fetch_unpack(json_text(base, "tar"), copy, error) &&
                prune_all(builds, copy, error) && child_run(&(ChildOptions){.argv = argv}, FETCH_SECONDS, NULL, error)
            ? g_mapped_file_new(tar, false, error)
            : NULL;
    remove_tree(scratch);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}
