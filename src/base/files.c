#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"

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

char *sha256_of_bytes(const void *bytes, size_t size)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
}

char *sha256_of_file(const char *path, GError **error)
{
    /* Read, not mapped: a binary may be rebuilt under us. */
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
