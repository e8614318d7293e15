#include "common/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/text.h"

#define RETRY_MICROSECONDS 20000
#define LEAST_FREE_BYTES (4 << 20)

bool make_directory(const char *path, int mode, GError **error)
{
    if (g_mkdir_with_parents(path, mode) < 0 || access(path, W_OK | X_OK) < 0)
        return fail_usage(error, "cannot write in the directory %s: %s; choose another", path, g_strerror(errno));
    return true;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void remove_if_older(const char *path, double seconds)
{
    struct stat status;
    if (lstat(path, &status) == 0 && (double)status.st_mtime + 1 + seconds < seconds_since_epoch())
        unlink(path);
}

bool directory_has_room(const char *path, GError **error)
{
    struct statvfs disk;
    if (statvfs(path, &disk) < 0)
        return fail_errno(error, "cannot use the directory %s", path);
    /* Root may use what is reserved. */
    uint64_t blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
    bool full = (disk.f_blocks && blocks * disk.f_frsize < LEAST_FREE_BYTES) || (disk.f_files && !disk.f_ffree);
    return !full || fail(error, "the disk of %s is full; make room there", path);
}

int lock_file(const char *path, double patience, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) {
        fail_usage(error, "cannot write %s: %s; run as its owner", path, g_strerror(errno));
        return -1;
    }
    for (double deadline = seconds_now() + patience; flock(fd, LOCK_EX | LOCK_NB) < 0; g_usleep(RETRY_MICROSECONDS)) {
        if (seconds_now() >= deadline) {
            close(fd);
            fail_usage(error, "another aafl holds %s; wait for it, or stop it", path);
            errno = EWOULDBLOCK;
            return -1;
        }
    }
    return fd;
}

char *sha256_of_bytes(const void *bytes, size_t size)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
}

char *sha256_of_file(const char *path, GError **error)
{
    /* The file is read and not mapped, since a binary may be rebuilt under us. */
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    ssize_t size;
    while ((size = read(fd, block, sizeof block)) > 0)
        g_checksum_update(checksum, block, size);
    if (size < 0)
        fail_errno(error, "cannot read %s", path);
    close(fd);
    return size < 0 ? NULL : g_strdup(g_checksum_get_string(checksum));
}

const char *path_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static void add_files_below(GPtrArray *files, const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = path_join(directory, name);
        struct stat status;
        if (g_str_equal(name, ".git") || lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            add_files_below(files, path);
        else if (S_ISREG(status.st_mode))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
}

GPtrArray *files_below(const char *directory)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(directory, G_FILE_TEST_IS_SYMLINK))
        add_files_below(files, directory);
    g_ptr_array_sort(files, text_compare_pointed);
    return files;
}

int files_newest_first(const void *first, const void *second)
{
    struct stat a = {0}, b = {0};
    stat(*(char *const *)first, &a);
    stat(*(char *const *)second, &b);
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? (int)(b.st_mtim.tv_sec - a.st_mtim.tv_sec)
                                                : (int)(b.st_mtim.tv_nsec - a.st_mtim.tv_nsec);
}

GBytes *read_bytes(const char *path, size_t most_bytes)
{
    struct stat status;
    char *content = NULL;
    size_t size = 0;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > most_bytes ||
        !g_file_get_contents(path, &content, &size, NULL))
        return NULL;
    return g_bytes_new_take(content, size);
}

char *read_text(const char *path, size_t most_bytes)
{
    GBytes *bytes = read_bytes(path, most_bytes);
    return bytes ? g_bytes_unref_to_data(bytes, &(size_t){0}) : NULL;
}

bool mapped_file_contains(GMappedFile *file, const char *text)
{
    return file && g_mapped_file_get_length(file) > 0 &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text, strlen(text));
}

bool write_bytes(const char *path, GBytes *bytes, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_file_set_contents_full(path, data ? data : "", (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

bool write_text(const char *path, const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return write_bytes(path, bytes, error);
}

char *real_path(const char *absolute)
{
    char resolved[PATH_MAX];
    if (realpath(absolute, resolved))
        return g_strdup(resolved);
    g_autofree char *parent = g_path_get_dirname(absolute), *name = g_path_get_basename(absolute);
    g_autofree char *real_parent = g_str_equal(parent, absolute) ? g_strdup(parent) : real_path(parent);
    return path_join(real_parent, name);
}

char *relative_path(const char *from, const char *to)
{
    g_autofree char *clean_from = g_canonicalize_filename(from, "/");
    g_autofree char *clean_to = g_canonicalize_filename(to, "/");
    g_auto(GStrv) up = g_strsplit(g_path_skip_root(clean_from), "/", -1);
    g_auto(GStrv) down = g_strsplit(g_path_skip_root(clean_to), "/", -1);
    size_t shared = 0;
    while (up[shared] && down[shared] && g_str_equal(up[shared], down[shared]))
        shared++;
    GString *way = g_string_new(".");
    for (char **name = up + shared; *name; name++)
        g_string_append(way, "/..");
    for (char **name = down + shared; *name; name++)
        g_string_append_printf(way, "/%s", *name);
    return g_string_free(way, FALSE);
}
