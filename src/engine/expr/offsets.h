/* Sets of input offsets, as GArrays of uint32_t in rising order, and the offsets that an expression reads. */
#pragma once

#include "engine/expr/expr_graph.h"

GArray *offsets_new(void);

static inline uint32_t offsets_at(const GArray *offsets, unsigned index)
{
    return g_array_index(offsets, uint32_t, index);
}

/* Sorts and drops repeats, after offsets were appended in any order. */
void offsets_normalise(GArray *offsets);
/* The index of the first offset that is not below the given one. */
unsigned offsets_lower_bound(const GArray *offsets, uint32_t offset);
bool offsets_contain(const GArray *offsets, uint32_t offset);
/* Whether any offset lies within the bounds of what the node reads. */
bool offsets_touch(const GArray *offsets, const Node *node);
void offsets_add(GArray *offsets, const GArray *more);
void offsets_remove(GArray *offsets, const GArray *unwanted);

/*
 * The bytes whose values flow into any of the nodes; those that only chose an address are left out.
 * Past max_nodes (0 for no limit), every offset within the nodes' bounds counts.
 */
GArray *offsets_read_by(const Graph *graph, const NodeId *nodes, size_t count, size_t max_nodes);
/* The same, but NULL past max_nodes. */
GArray *offsets_read_soon(const Graph *graph, const NodeId *nodes, size_t count, size_t max_nodes);

/* Such as "2-5, 9"; long lists end in "...". */
char *offsets_text(const GArray *offsets);
