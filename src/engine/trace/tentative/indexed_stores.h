/*
 * Stores at an index from the input, as in `slots[id] = value`. Each is made at its concrete address. A later load from
 * another slot that it could have reached gets a tentative value, which says what it would then have read.
 */
#pragma once

#include "engine/trace/memory/table_indexing.h"
#include "engine/trace/memory/traced_memory.h"

#define INDEXED_STORES_KEPT 8
#define INDEXED_STORES_MAX_SLOTS 4096

typedef struct {
    const void *instruction;
    Value index, value, replaced;
    uint64_t start, extent, stride; /* of the slots, in bytes */
    uint64_t position;              /* of the slot that got the value */
    uint8_t overwritten[INDEXED_STORES_MAX_SLOTS / 8];
} IndexedStore;

/* The latest ones, oldest first. It starts as zeros. */
typedef struct {
    unsigned count;
    IndexedStore stores[INDEXED_STORES_KEPT];
} IndexedStores;

/* These two come before the store itself. The first returns false unless the index is a small number in the input. */
bool indexed_stores_add(IndexedStores *kept, Memory *memory, const void *instruction, Value address, Value value,
                        SampledRange *sampled);
void indexed_stores_overwrite(IndexedStores *kept, uint64_t address, unsigned size);

/* Forgets the stores of one instruction. */
void indexed_stores_drop(IndexedStores *kept, const void *instruction);

/* What was loaded from a concrete address, as a function of the indices where it depends on them. */
Value indexed_stores_load(const IndexedStores *kept, Graph *graph, uint64_t address, Value loaded);
