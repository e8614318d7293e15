#include "common/base/result_folder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/json_helpers.h"
#include "common/base/log.h"
#include "common/base/text.h"

#define MANIFEST ".aafl-results"

struct ResultFolder {
    char *directory;
    char *owner;           /* a hash, since the folder is meant for sharing */
    json_object *manifest; /* {name: {sha256, owner}} */
    GHashTable *current;   /* the names that were put since it was opened */
    char *earlier;         /* where files are moved; NULL until one is */
};

/* The folder may have come from someone else, so no name may lead out of it. */
static json_object *load_manifest(const char *directory)
{
    g_autofree char *path = path_join(directory, MANIFEST);
    g_autoptr(json_object) stored = json_load(path, NULL);
    json_object *manifest = json_object_new_object();
    if (!json_object_is_type(stored, json_type_object))
        return manifest;
    json_object_object_foreach (stored, name, entry)
        if (!text_matches(name, "\\A/|(\\A|/)\\.\\.(/|\\z)") && json_object_is_type(entry, json_type_object))
            json_object_object_add(manifest, name, json_object_get(entry));
    return manifest;
}

ResultFolder *result_folder_open(const char *directory, const char *owner)
{
    ResultFolder *folder = g_new(ResultFolder, 1);
    *folder = (ResultFolder){.directory = g_strdup(directory),
                             .owner = sha256_of_bytes(owner, strlen(owner)),
                             .manifest = load_manifest(directory),
                             .current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return folder;
}

bool result_folder_save(ResultFolder *folder, GError **error)
{
    g_autofree char *path = result_folder_path(folder, MANIFEST);
    return json_save(folder->manifest, path, error);
}

void result_folder_free(ResultFolder *folder)
{
    if (!folder)
        return;
    g_hash_table_unref(folder->current);
    json_object_put(folder->manifest);
    g_free(folder->earlier);
    g_free(folder->owner);
    g_free(folder->directory);
    g_free(folder);
}

char *result_folder_path(const ResultFolder *folder, const char *name)
{
    return path_join(folder->directory, name);
}

bool result_folder_lists(const ResultFolder *folder, const char *name)
{
    return json_member(folder->manifest, name) != NULL;
}

bool result_folder_owns(const ResultFolder *folder, const char *name)
{
    return g_strcmp0(json_text(json_member(folder->manifest, name), "owner"), folder->owner) == 0;
}

/* NULL for anything but a regular file that can be read. */
static char *hash_at(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? sha256_of_file(path, NULL) : NULL;
}

static bool is_as_written(const ResultFolder *folder, const char *name, const char *hash)
{
    return hash && g_strcmp0(json_text(json_member(folder->manifest, name), "sha256"), hash) == 0;
}

static bool make_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return make_directory(parent, 0777, error);
}

static bool make_earlier(ResultFolder *folder, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stem = g_date_time_format(now, RESULT_EARLIER_FOLDER "/%Y%m%dT%H%M%SZ");
    for (int number = 1; !folder->earlier; number++) {
        g_autofree char *name = number == 1 ? g_strdup(stem) : g_strdup_printf("%s-%d", stem, number);
        g_autofree char *path = result_folder_path(folder, name), *mark = path_join(path, RESULT_EARLIER_MARK);
        if (!make_parent(path, error))
            return false;
        if (mkdir(path, 0777) < 0) {
            if (errno != EEXIST)
                return fail_errno(error, "cannot make %s", path);
            continue;
        }
        if (!write_text(mark, "aafl moved these files here to make room for newer ones.\n", error))
            return false;
        log_info("earlier files that are in the way move to %s", path);
        folder->earlier = g_steal_pointer(&path);
    }
    return true;
}

/* Moves the file away, unless it is the owner's to replace. `hash` is that of hash_at(). */
static bool preserve(ResultFolder *folder, const char *name, const char *hash, GError **error)
{
    g_autofree char *path = result_folder_path(folder, name);
    bool is_unchanged = is_as_written(folder, name, hash);
    if (lstat(path, &(struct stat){0}) < 0 || (is_unchanged && result_folder_owns(folder, name)))
        return true;
    if (!make_earlier(folder, error))
        return false;
    g_autofree char *kept = path_join(folder->earlier, name);
    if (!make_parent(kept, error))
        return false;
    if (rename(path, kept) < 0)
        return fail_errno(error, "cannot move %s to %s", path, kept);
    if (!is_unchanged && result_folder_lists(folder, name))
        log_warning("%s was edited; that version is now %s", path, kept);
    return true;
}

bool result_folder_put(ResultFolder *folder, const char *name, GBytes *content, GError **error)
{
    g_autofree char *path = result_folder_path(folder, name), *old = hash_at(path);
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
    bool is_there = g_strcmp0(old, hash) == 0;
    g_hash_table_add(folder->current, g_strdup(name));
    /* A file that two owners share stays the first one's, so that the second never discards it. */
    if (is_there && is_as_written(folder, name, old))
        return true;
    if (!is_there &&
        (!preserve(folder, name, old, error) || !make_parent(path, error) || !write_bytes(path, content, error)))
        return false;
    json_set_text(json_map(folder->manifest, name), "sha256", hash);
    json_set_text(json_map(folder->manifest, name), "owner", folder->owner);
    return true;
}

bool result_folder_put_text(ResultFolder *folder, const char *name, const char *text, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new_static(text, strlen(text));
    return result_folder_put(folder, name, content, error);
}

bool result_folder_withdraw(ResultFolder *folder, const char *name, GError **error)
{
    g_autofree char *path = result_folder_path(folder, name), *hash = hash_at(path);
    if (!preserve(folder, name, hash, error))
        return false;
    json_object_object_del(folder->manifest, name);
    return remove(path) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

bool result_folder_withdraw_stale(ResultFolder *folder, const char *prefix, GError **error)
{
    g_autoptr(json_object) stale = json_object_new_array();
    json_object_object_foreach (folder->manifest, name, entry) {
        if (!entry || !g_str_has_prefix(name, prefix) || g_hash_table_contains(folder->current, name))
            continue;
        g_autofree char *path = result_folder_path(folder, name), *hash = hash_at(path);
        if (is_as_written(folder, name, hash))
            json_append_text(stale, name);
    }
    json_each (item, stale)
        if (!result_folder_withdraw(folder, json_object_get_string(item), error))
            return false;
    return true;
}

bool result_file_write(const char *path, const char *text, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(ResultFolder) folder = result_folder_open(directory, "");
    return result_folder_put_text(folder, name, text, error) && result_folder_save(folder, error);
}
