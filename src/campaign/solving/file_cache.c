#include "campaign/solving/file_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "db/tables/store_manifests.h"

#define SLICE_SECONDS 0.25 /* leases must be renewed meanwhile */

/* Its file has no name until it is whole, so a crash leaves nothing. */
typedef struct {
    int fd;
    int64_t chunk;
    GChecksum *checksum;
} Download;

struct FileCache {
    Store *store;
    char *directory;
    GHashTable *downloads; /* by hash */
};

static void download_free(void *data)
{
    Download *download = data;
    close(download->fd);
    g_checksum_free(download->checksum);
    g_free(download);
}

FileCache *file_cache_new(Store *store, const char *directory)
{
    FileCache *cache = g_new(FileCache, 1);
    *cache =
        (FileCache){store, g_strdup(directory), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, download_free)};
    return cache;
}

void file_cache_free(FileCache *cache)
{
    g_hash_table_unref(cache->downloads);
    g_free(cache->directory);
    g_free(cache);
}

const char *file_cache_directory(const FileCache *cache)
{
    return cache->directory;
}

static Download *download_of(FileCache *cache, const char *hash, GError **error)
{
    Download *download = g_hash_table_lookup(cache->downloads, hash);
    if (download || !make_directory(cache->directory, 0700, error))
        return download;
    int fd = open(cache->directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0500);
    if (fd < 0) {
        fail_errno(error, "cannot write in %s", cache->directory);
        return NULL;
    }
    download = g_new(Download, 1);
    *download = (Download){fd, 0, g_checksum_new(G_CHECKSUM_SHA256)};
    g_hash_table_insert(cache->downloads, g_strdup(hash), download);
    return download;
}

static bool take_chunk(FileCache *cache, Download *download, const char *hash, GError **error)
{
    g_autoptr(GBytes) chunk = store_chunk(cache->store, hash, download->chunk++, error);
    if (!chunk)
        return false;
    size_t size;
    const guchar *bytes = g_bytes_get_data(chunk, &size);
    g_checksum_update(download->checksum, bytes, (gssize)size);
    errno = ENOSPC; /* for a short write */
    return write(download->fd, bytes, size) == (ssize_t)size ||
           fail_errno(error, "cannot write in %s", cache->directory);
}

static bool name_download(const Download *download, const char *hash, const char *path, GError **error)
{
    if (!g_str_equal(g_checksum_get_string(download->checksum), hash))
        return fail(error, "its copy in the database is damaged; delete %s from aafl.files and restart the campaign",
                    hash);
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", download->fd);
    return (fsync(download->fd) == 0 &&
            (linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 || errno == EEXIST)) ||
           fail_errno(error, "cannot write %s", path);
}

/* Fetches one chunk, and names the file after its last one. */
static bool advance(FileCache *cache, const json_object *file, const char *path, GError **error)
{
    const char *hash = json_text(file, "hash");
    int64_t size = json_integer(file, "size");
    Download *download = download_of(cache, hash, error);
    bool fine = download && (size == 0 || take_chunk(cache, download, hash, error));
    if (fine && download->chunk * STORE_CHUNK_BYTES < size)
        return true;
    fine = fine && name_download(download, hash, path, error);
    g_hash_table_remove(cache->downloads, hash);
    if (!fine)
        g_prefix_error(error, "cannot fetch %s: ", json_text(file, "path"));
    return fine;
}

bool file_cache_fill(FileCache *cache, const json_object *manifest, bool *whole, GError **error)
{
    double deadline = seconds_now() + SLICE_SECONDS;
    *whole = false;
    json_each (file, json_member(manifest, "files")) {
        g_autofree char *path = path_join(cache->directory, json_text(file, "hash"));
        while (utimensat(AT_FDCWD, path, NULL, 0) < 0) {
            if (seconds_now() > deadline)
                return true;
            if (!advance(cache, file, path, error))
                return false;
        }
    }
    *whole = true;
    return true;
}

void file_cache_prune(FileCache *cache, double seconds)
{
    g_autoptr(GDir) entries = g_dir_open(cache->directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = path_join(cache->directory, name);
        remove_if_older(path, seconds);
    }
}
