#include "engine/solver/path_index.h"

#include "engine/expr/node_table.h"
#include "engine/expr/offsets.h"

enum { FIRST_CONDITIONS = 8, LATEST_CONDITIONS = 24, MAX_BYTES = 32 };

struct PathIndex {
    const Trace *trace;
    unsigned end;
    GHashTable *by_byte; /* offset -> GArray of NodeId */
    NodeTable *seen;
};

PathIndex *path_index_new(const Trace *trace)
{
    PathIndex *index = g_new(PathIndex, 1);
    *index = (PathIndex){trace, 0, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                         node_table_borrow(trace->graph)};
    return index;
}

void path_index_free(PathIndex *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->by_byte);
    node_table_return(index->seen);
    g_free(index);
}

static void add_event(PathIndex *index, const Event *event)
{
    NodeId id = event->condition;
    if (event->merged || event->bypassed || index->seen->values[id] ||
        graph_node(index->trace->graph, id)->depth == UINT8_MAX)
        return;
    node_table_set(index->seen, id, true);
    g_autoptr(GArray) offsets = offsets_read_soon(index->trace->graph, &id, 1, PATH_INDEX_MAX_NODES);
    for (unsigned i = 0; offsets && i < offsets->len; i++) {
        gpointer key = GUINT_TO_POINTER(offsets_at(offsets, i));
        GArray *conditions = g_hash_table_lookup(index->by_byte, key);
        if (!conditions)
            g_hash_table_insert(index->by_byte, key, conditions = g_array_new(false, false, sizeof(NodeId)));
        if (conditions->len == FIRST_CONDITIONS + LATEST_CONDITIONS)
            g_array_remove_index(conditions, FIRST_CONDITIONS);
        g_array_append_val(conditions, id);
    }
}

GArray *path_index_conditions(PathIndex *index, unsigned end, const GArray *offsets)
{
    for (; index->end < end; index->end++)
        add_event(index, trace_event(index->trace, index->end));
    GArray *conditions = g_array_new(false, false, sizeof(NodeId));
    for (unsigned i = offsets->len - MIN(offsets->len, MAX_BYTES); i < offsets->len; i++) {
        const GArray *own = g_hash_table_lookup(index->by_byte, GUINT_TO_POINTER(offsets_at(offsets, i)));
        if (own)
            g_array_append_vals(conditions, own->data, own->len);
    }
    offsets_normalise(conditions); /* a NodeId sorts as an offset does */
    return conditions;
}
