#include "common/base/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"

#define PREFIX "aafl-scratch-"

static GHashTable *locks; /* of this process: a descriptor for each path */

/* The kernel drops the lock however its holder ends. -1 if another has it, or has just removed the directory. */
static int lock_directory(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
                   !access(path, F_OK)))
        return fd;
    close(fd);
    return -1;
}

void scratch_sweep(void)
{
    g_autoptr(GDir) entries = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_str_has_prefix(name, PREFIX) ? path_join(g_get_tmp_dir(), name) : NULL;
        int lock = path ? lock_directory(path) : -1;
        if (lock >= 0) {
            remove_tree(path);
            close(lock);
        }
    }
}

char *scratch_make(GError **error)
{
    if (!locks) {
        locks = g_hash_table_new(g_str_hash, g_str_equal);
        scratch_sweep();
    }
    /* Another process's sweep may remove a directory before it is locked. */
    for (int tries = 0; tries < 3; tries++) {
        g_autofree char *made = g_dir_make_tmp(PREFIX "XXXXXX", error);
        if (!made)
            return NULL;
        int lock = lock_directory(made);
        if (lock >= 0) {
            char *path = g_canonicalize_filename(made, NULL);
            g_hash_table_insert(locks, path, GINT_TO_POINTER(lock));
            return path;
        }
        rmdir(made);
    }
    fail_usage(error, "cannot lock a directory in %s; set TMPDIR to a local file system", g_get_tmp_dir());
    return NULL;
}

void scratch_free(char *path)
{
    if (!path)
        return;
    remove_tree(path);
    close(GPOINTER_TO_INT(g_hash_table_lookup(locks, path)));
    g_hash_table_remove(locks, path);
    g_free(path);
}

bool scratch_has_room(GError **error)
{
    return directory_has_room(g_get_tmp_dir(), error);
}
