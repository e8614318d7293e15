#include "engine/expr/node_table.h"

/* Clearing the entries that were set is quicker than new memory only up to a point. */
enum { MAX_CLEARED = 1 << 16 };

static GQueue spare;

NodeTable *node_table_borrow(const Graph *graph)
{
    NodeTable *table = g_queue_pop_head(&spare);
    if (!table)
        table = g_memdup2(&(NodeTable){.set = g_array_new(false, false, sizeof(NodeId))}, sizeof *table);
    if (table->capacity < graph->count) {
        g_free(table->values);
        table->capacity = graph->count + graph->count / 4;
        table->values = g_new0(uint32_t, table->capacity);
    }
    return table;
}

void node_table_return(NodeTable *table)
{
    if (table->set->len > MAX_CLEARED) {
        g_free(table->values);
        g_array_unref(table->set);
        g_free(table);
        return;
    }
    for (unsigned i = 0; i < table->set->len; i++)
        table->values[g_array_index(table->set, NodeId, i)] = 0;
    g_array_set_size(table->set, 0);
    g_queue_push_head(&spare, table);
}
