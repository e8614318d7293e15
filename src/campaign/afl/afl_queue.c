#include "campaign/afl/afl_queue.h"

#include <string.h>

static int64_t parse_id(const char *digits)
{
    return g_ascii_isdigit(digits[0]) ? g_ascii_strtoll(digits, NULL, 10) : -1;
}

AflEntry *afl_entry_parse(const char *name)
{
    AflEntry *entry = g_new(AflEntry, 1);
    *entry = (AflEntry){.name = g_strdup(name), .id = -1, .source = -1, .edges = -1};
    if (g_str_has_prefix(name, "id:"))
        entry->id = parse_id(name + strlen("id:"));
    g_auto(GStrv) fields = g_strsplit(name, ",", -1);
    /* What follows "orig:" is the user's own file name. */
    for (char **field = fields; *field && !entry->seed; field++) {
        if (g_str_has_prefix(*field, "orig:"))
            entry->seed = true;
        else if (strcmp(*field, "+cov") == 0 || g_str_has_prefix(*field, "+cov.")) /* -e adds its extension */
            entry->new_edges = true;
        else if (g_str_has_prefix(*field, AFL_EDGES_FIELD))
            entry->edges = (int)parse_id(*field + strlen(AFL_EDGES_FIELD));
        else if (g_str_has_prefix(*field, "sync:") && !entry->sync_peer)
            entry->sync_peer = g_strdup(*field + strlen("sync:"));
        else if (g_str_has_prefix(*field, "src:") && entry->sync_peer)
            entry->source = parse_id(*field + strlen("src:"));
    }
    entry->new_edges |= entry->id < 0;
    return entry;
}

void afl_entry_free(AflEntry *entry)
{
    if (!entry)
        return;
    g_free(entry->name);
    g_free(entry->sync_peer);
    g_free(entry);
}

bool afl_entry_may_add_edges(const AflEntry *entry)
{
    return entry->new_edges || entry->seed;
}

AflQueue *afl_queue_new(const char *instance)
{
    AflQueue *queue = g_new0(AflQueue, 1);
    queue->path = g_build_filename(instance, "queue", NULL);
    queue->entries = g_ptr_array_new_with_free_func((GDestroyNotify)afl_entry_free);
    queue->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return queue;
}

void afl_queue_free(AflQueue *queue)
{
    if (!queue)
        return;
    g_hash_table_unref(queue->by_name);
    g_ptr_array_unref(queue->entries);
    g_free(queue->path);
    g_free(queue);
}

static int compare_age(const void *left, const void *right)
{
    const AflEntry *a = *(AflEntry *const *)left, *b = *(AflEntry *const *)right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : (a->written > b->written) - (a->written < b->written);
}

/* The entries that are not known yet, oldest first; NULL if a known one is missing. */
static GPtrArray *list_arrivals(const AflQueue *queue)
{
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new_with_free_func((GDestroyNotify)afl_entry_free);
    g_autoptr(GDir) folder = g_dir_open(queue->path, 0, NULL);
    unsigned known = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (g_hash_table_contains(queue->by_name, name)) {
            known++;
        } else if (name[0] != '.') {
            AflEntry *entry = afl_entry_parse(name);
            entry->written = entry->new_edges ? afl_file_modified(queue->path, name) : 0;
            g_ptr_array_add(arrivals, entry);
        }
    }
    g_ptr_array_sort(arrivals, compare_age);
    return known < queue->entries->len ? NULL : g_steal_pointer(&arrivals);
}

bool afl_queue_refresh(AflQueue *queue, AflEntryFunc func, void *data)
{
    double before = queue->stamp.modified;
    if (!afl_folder_needs_scan(&queue->stamp, queue->path))
        return false;
    bool changed = queue->stamp.modified != before;

    g_autoptr(GPtrArray) arrivals = list_arrivals(queue);
    if (!arrivals) /* trimming unlinks an entry for a moment */
        arrivals = list_arrivals(queue);
    if (!arrivals) {
        g_hash_table_remove_all(queue->by_name);
        g_ptr_array_set_size(queue->entries, 0);
        queue->epoch++;
        changed = true;
        arrivals = list_arrivals(queue);
    }
    for (unsigned i = 0; i < arrivals->len; i++) {
        AflEntry *entry = g_steal_pointer(&arrivals->pdata[i]);
        entry->index = queue->entries->len;
        g_ptr_array_add(queue->entries, entry);
        g_hash_table_insert(queue->by_name, entry->name, entry);
        if (func)
            func(entry, data);
    }
    return changed || arrivals->len > 0;
}
