/* An instance's queue/, as its file names describe it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "campaign/afl/afl_file.h"

/* The field by which aafl, in its copy of a corpus, notes an entry's new edges. */
#define AFL_EDGES_FIELD "edges:"

typedef struct {
    char *name;
    char *sync_peer; /* the instance that it was imported from; else NULL */
    int64_t id;      /* -1 if the name has none, as with AFL_SHA1_FILENAMES */
    int64_t source;  /* an import's id in that instance; else -1 */
    int edges;       /* from that field; else -1 */
    bool seed;       /* on resuming, afl-fuzz may rename every entry to a seed */
    bool new_edges;  /* +cov, or the name cannot tell */
    double written;  /* seconds since the epoch; only with new_edges */
    unsigned index;  /* in its queue */
} AflEntry;

AflEntry *afl_entry_parse(const char *name);
void afl_entry_free(AflEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflEntry, afl_entry_free)

/* False for an entry that afl-fuzz kept only for its hit counts. */
bool afl_entry_may_add_edges(const AflEntry *entry);

typedef struct {
    char *path;
    GPtrArray *entries; /* AflEntries, oldest first */
    GHashTable *by_name;
    unsigned epoch; /* rises when files have gone and `entries` was begun again */
    AflFolderStamp stamp;
} AflQueue;

typedef void (*AflEntryFunc)(const AflEntry *entry, void *data);

AflQueue *afl_queue_new(const char *instance);
void afl_queue_free(AflQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflQueue, afl_queue_free)

/*
 * Calls `func`, which may be NULL, for each new entry. Returns whether any file came, went or was trimmed. An unchanged
 * queue costs one stat().
 */
bool afl_queue_refresh(AflQueue *queue, AflEntryFunc func, void *data);
