#include "engine/expr/offsets.h"

#include "engine/expr/node_table.h"

enum { MAX_RUNS_IN_TEXT = 12 };

GArray *offsets_new(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

static int compare_offsets(gconstpointer a, gconstpointer b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

void offsets_normalise(GArray *offsets)
{
    g_array_sort(offsets, compare_offsets);
    unsigned kept = 0;
    for (unsigned i = 0; i < offsets->len; i++) {
        if (kept == 0 || offsets_at(offsets, i) != offsets_at(offsets, kept - 1))
            g_array_index(offsets, uint32_t, kept++) = offsets_at(offsets, i);
    }
    g_array_set_size(offsets, kept);
}

unsigned offsets_lower_bound(const GArray *offsets, uint32_t offset)
{
    unsigned low = 0, high = offsets->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (offsets_at(offsets, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool offsets_contain(const GArray *offsets, uint32_t offset)
{
    return offsets_touch(offsets, &(Node){.first = offset, .last = offset});
}

bool offsets_touch(const GArray *offsets, const Node *node)
{
    unsigned at = offsets_lower_bound(offsets, node->first);
    return at < offsets->len && offsets_at(offsets, at) <= node->last;
}

void offsets_add(GArray *offsets, const GArray *more)
{
    g_array_append_vals(offsets, more->data, more->len);
    offsets_normalise(offsets);
}

void offsets_remove(GArray *offsets, const GArray *unwanted)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < offsets->len; i++) {
        if (!offsets_contain(unwanted, offsets_at(offsets, i)))
            g_array_index(offsets, uint32_t, kept++) = offsets_at(offsets, i);
    }
    g_array_set_size(offsets, kept);
}

static void append_bounds(GArray *offsets, const Graph *graph, const NodeId *nodes, size_t count)
{
    uint32_t first = UINT32_MAX, last = 0;
    for (size_t i = 0; i < count; i++) {
        first = MIN(first, graph_node(graph, nodes[i])->first);
        last = MAX(last, graph_node(graph, nodes[i])->last);
    }
    for (uint32_t offset = first; offset <= last; offset++)
        g_array_append_val(offsets, offset);
}

GArray *offsets_read_soon(const Graph *graph, const NodeId *nodes, size_t count, size_t max_nodes)
{
    GArray *offsets = offsets_new();
    g_autoptr(NodeTable) seen = node_table_borrow(graph);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(NodeId));
    g_array_append_vals(pending, nodes, (unsigned)count);
    for (size_t visited = 0; pending->len > 0;) {
        NodeId id = g_array_index(pending, NodeId, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        const Node *node = graph_node(graph, id);
        if (!node_reads_bytes(node) || seen->values[id])
            continue;
        node_table_set(seen, id, true);
        if (++visited == max_nodes) {
            g_array_unref(offsets);
            return NULL;
        }
        if (node->op == OP_INPUT)
            g_array_append_val(offsets, node->first);
        g_array_append_vals(pending, node->arg, node->op == OP_PINNED ? 1 : op_arity(node->op));
    }
    offsets_normalise(offsets);
    return offsets;
}

GArray *offsets_read_by(const Graph *graph, const NodeId *nodes, size_t count, size_t max_nodes)
{
    GArray *offsets = offsets_read_soon(graph, nodes, count, max_nodes);
    if (!offsets)
        append_bounds(offsets = offsets_new(), graph, nodes, count);
    return offsets;
}

char *offsets_text(const GArray *offsets)
{
    GString *text = g_string_new(NULL);
    for (unsigned start = 0, end, runs = 0; start < offsets->len; start = end + 1) {
        if (runs++ == MAX_RUNS_IN_TEXT) {
            g_string_append(text, ", ...");
            break;
        }
        for (end = start; end + 1 < offsets->len && offsets_at(offsets, end + 1) == offsets_at(offsets, end) + 1;)
            end++;
        g_string_append_printf(text, "%s%u", start ? ", " : "", offsets_at(offsets, start));
        if (end > start)
            g_string_append_printf(text, "-%u", offsets_at(offsets, end));
    }
    return g_string_free(text, false);
}
