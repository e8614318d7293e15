/* The interpreter's copy of the process's memory: fetched by the page, written back before the process runs. */
#pragma once

#include "engine/process/memory_maps.h"
#include "engine/process/process.h"
#include "engine/trace/memory/shadow.h"

#define MEMORY_PAGE_BYTES 4096u
#define MEMORY_MAX_BYTES (UINT64_C(384) << 20) /* of copies and shadows */

typedef struct Page Page;

/* A value, and the address at which it is or was stored. */
typedef struct {
    uint64_t address;
    Value value;
} StoredValue;

typedef struct {
    Process *process;
    Graph *graph;
    bool big_endian;
    GArray *maps;
    GHashTable *pages;
    Page *recent[256];
    GPtrArray *dirty;
    uint32_t epoch, layout_epoch; /* a page fetched before these may be out of date */
    uint64_t bytes;
    bool missed;     /* an address lay outside the maps */
    GArray *journal; /* of StoredValue; if set, it gets what each store replaced */
} Memory;

Memory *memory_new(Process *process, Graph *graph);
/* The memory of a child that was just forked, with the labels of this one. */
Memory *memory_fork(const Memory *memory);
void memory_free(Memory *memory);

/* These return false where the process would fault. A size is at most 8. */
bool memory_load(Memory *memory, uint64_t address, unsigned size, bool with_shadow, Value *value);
bool memory_store(Memory *memory, uint64_t address, Value value);
bool memory_read(Memory *memory, uint64_t address, void *bytes, size_t size);

/* False means that no byte of the range is symbolic. */
bool memory_may_be_symbolic(Memory *memory, uint64_t address, size_t size);
/* Gives the value's expression to the bytes at the address, which already hold its bits. */
void memory_label(Memory *memory, uint64_t address, Value value);
/* The same, but does nothing unless memory does hold those bits. */
void memory_label_if_held(Memory *memory, uint64_t address, Value value);
/* These move the labels of a range out of memory, and into it. The second leaves alone a byte whose label is 0. */
void memory_get_labels(Memory *memory, uint64_t address, Shadow *labels, size_t size);
void memory_put_labels(Memory *memory, uint64_t address, const Shadow *labels, size_t size);
void memory_forget_labels(Memory *memory, uint64_t address, uint64_t size);
void memory_move_labels(Memory *memory, uint64_t from, uint64_t to, uint64_t size);

/* Starts an undo log for speculative execution. Returns the journal that it replaces, for memory_end_journal(). */
GArray *memory_begin_journal(Memory *memory);
/* Undoes every store since memory_begin_journal(). */
void memory_end_journal(Memory *memory, GArray *outer);
/* A new GArray of StoredValue: what the addresses in the journal hold now. */
GArray *memory_journalled_stores(Memory *memory);
/* Undoes the journal's stores, down to that many entries. */
void memory_roll_back(Memory *memory, unsigned entries);

/* Call the first before the process runs, the second after it, and the third when its memory map may have changed. */
void memory_write_back(Memory *memory);
void memory_invalidate(Memory *memory);
void memory_reload_maps(Memory *memory);
