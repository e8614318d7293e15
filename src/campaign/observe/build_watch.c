#include "campaign/observe/build_watch.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define QUIET_SECONDS 1
/* A library that is still missing then is no longer part of the target. */
#define MISSING_SECONDS 60

typedef struct {
    char *accepted, *seen; /* NULL while the file is missing */
} Stamps;

struct BuildWatch {
    GHashTable *files; /* Stamps, by path */
    double last_change;
};

static char *stamp_of(const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return NULL;
    return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                           (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

static void stamps_free(void *data)
{
    Stamps *stamps = data;
    g_free(stamps->accepted);
    g_free(stamps->seen);
    g_free(stamps);
}

BuildWatch *build_watch_new(void)
{
    BuildWatch *watch = g_new0(BuildWatch, 1);
    watch->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, stamps_free);
    return watch;
}

void build_watch_free(BuildWatch *watch)
{
    if (!watch)
        return;
    g_hash_table_unref(watch->files);
    g_free(watch);
}

void build_watch_add(BuildWatch *watch, const char *path)
{
    if (!path || g_hash_table_contains(watch->files, path))
        return;
    Stamps *stamps = g_new(Stamps, 1);
    stamps->accepted = stamp_of(path);
    stamps->seen = g_strdup(stamps->accepted);
    g_hash_table_insert(watch->files, g_strdup(path), stamps);
}

enum build_state build_watch_poll(BuildWatch *watch, double now)
{
    bool differs = false, missing = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, watch->files);
    const char *path;
    for (Stamps *stamps; g_hash_table_iter_next(&iterator, (void **)&path, (void **)&stamps);) {
        g_autofree char *before = stamps->seen;
        stamps->seen = stamp_of(path);
        if (g_strcmp0(before, stamps->seen) != 0)
            watch->last_change = now;
        differs |= g_strcmp0(stamps->accepted, stamps->seen) != 0;
        missing |= stamps->accepted && !stamps->seen;
    }
    if (!differs)
        return BUILD_SAME;
    return now < watch->last_change + (missing ? MISSING_SECONDS : QUIET_SECONDS) ? BUILD_UNDER_WAY : BUILD_REPLACED;
}

static void accept_file(G_GNUC_UNUSED void *path, void *data, G_GNUC_UNUSED void *unused)
{
    Stamps *stamps = data;
    g_free(stamps->accepted);
    stamps->accepted = g_strdup(stamps->seen);
}

void build_watch_accept(BuildWatch *watch)
{
    g_hash_table_foreach(watch->files, accept_file, NULL);
}
