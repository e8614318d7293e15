#include "engine/trace/tentative/indexed_stores.h"

#include <string.h>

#include "engine/expr/expr_build.h"

/* An index is a field of the input, not a position that adds up the fields before it. */
enum { MAX_INDEX_BYTES = 8, MAX_INDEX_DEPTH = 24 };

static void remove_store(IndexedStores *kept, unsigned index)
{
    memmove(&kept->stores[index], &kept->stores[index + 1], (--kept->count - index) * sizeof(IndexedStore));
}

bool indexed_stores_add(IndexedStores *kept, Memory *memory, const void *instruction, Value address, Value value,
                        SampledRange *sampled)
{
    Graph *graph = memory->graph;
    const Node *node = graph_node(graph, address.node);
    if (!node_reads_bytes(node) || node->last - node->first >= MAX_INDEX_BYTES || node->depth > MAX_INDEX_DEPTH ||
        node->choices || node->tentative)
        return false;
    Indexing indexing = indexing_of(graph, address);
    Range range = index_range(graph, indexing.index, sampled);
    uint64_t position = index_position(indexing.index, range);
    Value replaced;
    if (range.span == 0 || range.span >= INDEXED_STORES_MAX_SLOTS || position > range.span ||
        indexing.stride < value.width / 8u || graph_node(graph, indexing.index.node)->choices ||
        !memory_load(memory, address.bits, value.width / 8u, false, &replaced))
        return false;
    if (kept->count == INDEXED_STORES_KEPT)
        remove_store(kept, 0);
    kept->stores[kept->count++] = (IndexedStore){instruction,
                                                 indexing.index,
                                                 value,
                                                 replaced,
                                                 .start = address.bits - position * indexing.stride,
                                                 .extent = range.span * indexing.stride + value.width / 8u,
                                                 .stride = indexing.stride,
                                                 .position = position};
    return true;
}

void indexed_stores_overwrite(IndexedStores *kept, uint64_t address, unsigned size)
{
    for (IndexedStore *store = kept->stores; store < kept->stores + kept->count; store++) {
        if (address + size <= store->start || address >= store->start + store->extent)
            continue;
        for (uint64_t offset = address - store->start, left = size; left > 0; offset++, left--) {
            uint64_t slot = offset / store->stride;
            if (offset < store->extent && offset % store->stride < store->value.width / 8u)
                store->overwritten[slot / 8] |= (uint8_t)(1u << slot % 8);
        }
    }
}

void indexed_stores_drop(IndexedStores *kept, const void *instruction)
{
    for (unsigned i = kept->count; i-- > 0;) {
        if (kept->stores[i].instruction == instruction)
            remove_store(kept, i);
    }
}

/* Whether the store could have written what a load from the address reads; if so, at which position. */
static bool reaches(const IndexedStore *store, uint64_t address, unsigned width, uint64_t *position)
{
    uint64_t offset = address - store->start;
    if (offset >= store->extent || width > store->value.width || offset % store->stride)
        return false;
    *position = offset / store->stride;
    return !(store->overwritten[*position / 8] >> *position % 8 & 1);
}

Value indexed_stores_load(const IndexedStores *kept, Graph *graph, uint64_t address, Value loaded)
{
    /* Input that did arrive here stays as plain as it is. */
    if (loaded.node)
        return loaded;
    const IndexedStore *end = kept->stores + kept->count;
    uint64_t position;
    Value held = loaded;
    for (const IndexedStore *store = end; store > kept->stores;) {
        store--;
        if (reaches(store, address, loaded.width, &position) && position == store->position)
            held = constant(store->replaced.bits, loaded.width);
    }
    for (const IndexedStore *store = kept->stores; store < end; store++) {
        if (!reaches(store, address, loaded.width, &position))
            continue;
        Value hits = expr_with_constant(graph, OP_EQ, store->index, store->index.bits + position - store->position);
        held = expr_ite(graph, hits, expr_extract(graph, store->value, 0, loaded.width), held);
    }
    return held.bits == loaded.bits ? graph_add_tentative(graph, held) : loaded;
}
