#include "campaign/observe/queue_cursors.h"

#include "common/base/files.h"
#include "common/base/lists.h"

typedef struct {
    unsigned epoch, next;
} Cursor;

GHashTable *queue_cursors_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static Cursor *cursor_of(GHashTable *cursors, const Instance *instance)
{
    Cursor *cursor = g_hash_table_lookup(cursors, instance);
    if (!cursor)
        g_hash_table_insert(cursors, (void *)instance, cursor = g_new0(Cursor, 1));
    if (cursor->epoch != instance->queue->epoch)
        *cursor = (Cursor){instance->queue->epoch, 0};
    return cursor;
}

bool queue_cursors_are_behind(GHashTable *cursors, const Observer *observer)
{
    each_of (const Instance, instance, observer->instances)
        if (cursor_of(cursors, instance)->next < instance->queue->entries->len)
            return true;
    return false;
}

char **queue_cursors_advance(GHashTable *cursors, const Observer *observer, bool (*wanted)(const AflEntry *entry))
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    each_of (const Instance, instance, observer->instances) {
        const AflQueue *queue = instance->queue;
        for (Cursor *cursor = cursor_of(cursors, instance); cursor->next < queue->entries->len; cursor->next++) {
            const AflEntry *entry = queue->entries->pdata[cursor->next];
            if ((wanted && !wanted(entry)) || observer_is_internal_import(observer, entry))
                continue;
            g_autofree char *path = path_join(queue->path, entry->name);
            g_strv_builder_add(paths, path);
        }
    }
    return g_strv_builder_end(paths);
}
