#include "harness/library/read_watch.h"

#include <fts.h>
#include <poll.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"

/* A file that is moved may be read under its new name. */
#define READS (IN_CLOSE_NOWRITE | IN_MOVED_FROM)
#define REPLACEMENTS (IN_CREATE | IN_CLOSE_WRITE)
#define POLL_MILLISECONDS 1000

struct ReadWatch {
    int fd;
    GHashTable *directories; /* the path for each watch descriptor */
    GHashTable *first;       /* the mask of the first event for each path */
    bool is_complete;
};

ReadWatch *read_watch_new(const char *tree, GError **error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot watch %s; raise the sysctl fs.inotify.max_user_instances", tree);
        return NULL;
    }
    ReadWatch *watch = g_new(ReadWatch, 1);
    *watch = (ReadWatch){fd, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), true};
    FTS *walk = fts_open(WORDS(tree), FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    /* A directory is watched once it has been listed, or else the listing would fill the queue. */
    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        if (file->fts_info != FTS_DP)
            continue;
        int descriptor = inotify_add_watch(fd, file->fts_path, READS | REPLACEMENTS);
        watch->is_complete &= descriptor >= 0;
        g_hash_table_insert(watch->directories, GINT_TO_POINTER(descriptor), g_strdup(file->fts_path));
    }
    if (walk)
        fts_close(walk);
    return watch;
}

void read_watch_free(ReadWatch *watch)
{
    if (!watch)
        return;
    close(watch->fd);
    g_hash_table_unref(watch->directories);
    g_hash_table_unref(watch->first);
    g_free(watch);
}

static void take_event(ReadWatch *watch, const struct inotify_event *event)
{
    watch->is_complete &= !(event->mask & IN_Q_OVERFLOW);
    const char *directory = g_hash_table_lookup(watch->directories, GINT_TO_POINTER(event->wd));
    g_autofree char *path = directory && event->len > 0 ? path_join(directory, event->name) : NULL;
    if (path && !g_hash_table_contains(watch->first, path))
        g_hash_table_insert(watch->first, g_steal_pointer(&path), GUINT_TO_POINTER(event->mask));
}

static void take_events(ReadWatch *watch)
{
    alignas(struct inotify_event) char buffer[1 << 16];
    for (ssize_t size; (size = read(watch->fd, buffer, sizeof buffer)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(buffer + at);
            take_event(watch, event);
            at += (ssize_t)(sizeof *event + event->len);
        }
    }
}

bool read_watch_wait(ReadWatch *watch, Child *child, double seconds)
{
    bool ended = false;
    for (double deadline = seconds_now() + seconds; !ended && seconds_now() < deadline;) {
        struct pollfd sources[] = {{.fd = watch->fd, .events = POLLIN}, {.fd = child->pidfd, .events = POLLIN}};
        poll(sources, G_N_ELEMENTS(sources), POLL_MILLISECONDS);
        ended = child_wait(child, 0);
        take_events(watch);
    }
    return ended;
}

bool read_watch_saw(const ReadWatch *watch, const char *path)
{
    return (GPOINTER_TO_UINT(g_hash_table_lookup(watch->first, path)) & READS) != 0;
}

bool read_watch_is_complete(const ReadWatch *watch)
{
    return watch->is_complete;
}
