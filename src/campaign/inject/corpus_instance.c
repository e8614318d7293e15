#include "campaign/inject/corpus_instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <utime.h>

#include "campaign/afl/afl_peer.h"
#include "campaign/afl/afl_queue.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"

static bool write_file(const CorpusInstance *instance, const char *name, const void *bytes, size_t size, GError **error)
{
    g_autofree char *path = path_join(instance->plan->joined, name);
    return g_file_set_contents_full(path, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}

bool corpus_instance_open(CorpusInstance *instance, const Plan *plan, GError **error)
{
    *instance = (CorpusInstance){plan, 0, afl_peer_consumed_by(plan->joined)};
    g_autoptr(AflQueue) queue = afl_queue_new(plan->joined);
    afl_queue_refresh(queue, NULL, NULL);
    each_of (const AflEntry, entry, queue->entries)
        instance->next_id = MAX(instance->next_id, entry->id + 1);
    g_autofree char *synced = path_join(plan->joined, ".synced"), *command = g_strjoinv("\n", plan->target->argv);
    return make_directory(queue->path, 0700, error) && make_directory(synced, 0700, error) &&
           write_file(instance, "cmdline", command, strlen(command), error);
}

char **corpus_instance_entries(const CorpusInstance *instance)
{
    g_autoptr(AflQueue) queue = afl_queue_new(instance->plan->joined);
    afl_queue_refresh(queue, NULL, NULL);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    each_of (const AflEntry, entry, queue->entries) {
        g_autofree char *path = path_join(queue->path, entry->name);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

/* The copy keeps the input's time, which tells when the campaign last gained an edge. */
bool corpus_instance_add(CorpusInstance *instance, const CorpusEntry *entry, GError **error)
{
    g_autoptr(GString) path = g_string_new(instance->plan->joined);
    g_string_append_printf(path, "/queue/id:%06" PRId64, instance->next_id);
    if (entry->solution >= 0)
        g_string_append_printf(path, ",sync:" AFL_PEER_NAME ",src:%06" PRId64, entry->solution);
    if (entry->edges >= 0)
        g_string_append_printf(path, "," AFL_EDGES_FIELD "%" PRId64, entry->edges);
    g_string_append(path, entry->edges ? ",+cov" : "");
    g_autofree char *staging = path_join(instance->plan->joined, "staging");
    if (!g_file_set_contents_full(staging, g_bytes_get_data(entry->content, NULL),
                                  (gssize)g_bytes_get_size(entry->content), G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;
    if (entry->written > 0)
        utime(staging, &(struct utimbuf){(time_t)entry->written, (time_t)entry->written});
    instance->next_id++;
    return rename(staging, path->str) == 0 || fail_errno(error, "cannot write %s", path->str);
}

bool corpus_instance_save(const CorpusInstance *instance, pid_t fuzzer, int64_t edges, int64_t total_edges,
                          GError **error)
{
    uint32_t next = (uint32_t)instance->next_solution;
    g_autofree char *stats =
        g_strdup_printf("fuzzer_pid : %d\nedges_found : %" PRId64 "\ntotal_edges : %" PRId64 "\ncommand_line : -\n",
                        (int)fuzzer, edges, total_edges);
    return write_file(instance, ".synced/" AFL_PEER_NAME, &next, sizeof next, error) &&
           write_file(instance, "fuzzer_stats", stats, strlen(stats), error);
}
