/* A number for each node of a graph, all 0 at first. Borrowing one takes no time that grows with the graph. */
#pragma once

#include "engine/expr/expr_graph.h"

typedef struct {
    uint32_t *values;
    uint32_t capacity;
    GArray *set; /* of NodeId: those whose value is not 0 */
} NodeTable;

NodeTable *node_table_borrow(const Graph *graph);
void node_table_return(NodeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTable, node_table_return)

static inline void node_table_set(NodeTable *table, NodeId id, uint32_t value)
{
    g_array_append_val(table->set, id);
    table->values[id] = value;
}
