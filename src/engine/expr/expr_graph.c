#include "engine/expr/expr_graph.h"

#include <string.h>

enum { INITIAL_CAPACITY = 1 << 10, MAX_CHOICES = 4, MAX_LISTED_USERS = 6, BUCKETS_IN_A_RUN = 8 };

static size_t nodes_in_process;

static const Node no_bytes = {.op = OP_CONST, .choices = 1, .first = UINT32_MAX};

Graph *graph_new(void)
{
    Graph *graph = g_new0(Graph, 1);
    graph->capacity = INITIAL_CAPACITY;
    graph->nodes = g_new(Node, graph->capacity);
    graph->links = g_new0(NodeLinks, graph->capacity);
    graph->nodes[graph->count++] = no_bytes;
    graph->buckets = g_new0(Bucket, INITIAL_CAPACITY);
    graph->bucket_mask = INITIAL_CAPACITY - 1;
    graph->tables = g_ptr_array_new_with_free_func(g_free);
    graph->assumed_ranges = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return graph;
}

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    nodes_in_process -= graph->count - 1;
    g_free(graph->nodes);
    g_free(graph->links);
    g_free(graph->buckets);
    g_ptr_array_unref(graph->tables);
    g_hash_table_unref(graph->assumed_ranges);
    g_free(graph);
}

/* Neighbouring offsets, constants and arguments, which a loop brings in turn, get neighbouring buckets. */
static uint32_t node_hash(const Node *node)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t counter = node->op == OP_INPUT   ? node->first
                       : node->op == OP_CONST ? node->bits
                                              : ((uint64_t)node->arg[0] << 32) + node->arg[0] + node->arg[1];
    uint64_t hash = counter / BUCKETS_IN_A_RUN * odd;
    hash ^= hash >> 29 ^ (uint64_t)node->arg[2] << 16 ^ (unsigned)node->op << 8 ^ node->width;
    return (uint32_t)((hash * odd >> 32) + counter % BUCKETS_IN_A_RUN);
}

static inline bool node_equal(const Node *a, const Node *b)
{
    return a->bits == b->bits && a->op == b->op && a->width == b->width && a->first == b->first &&
           a->arg[0] == b->arg[0] && a->arg[1] == b->arg[1] && a->arg[2] == b->arg[2];
}

static inline NodeId append(Graph *graph, const Node *node, NodeId next_user)
{
    if (G_UNLIKELY(graph->count == graph->capacity)) {
        graph->capacity *= 2;
        graph->nodes = g_renew(Node, graph->nodes, graph->capacity);
        graph->links = g_renew(NodeLinks, graph->links, graph->capacity);
    }
    graph->nodes[graph->count] = *node;
    graph->links[graph->count] = (NodeLinks){0, next_user};
    nodes_in_process++;
    graph->full = graph->count >= GRAPH_MAX_NODES || nodes_in_process >= GRAPH_MAX_NODES_IN_PROCESS;
    return graph->count++;
}

static void double_buckets(Graph *graph)
{
    g_autofree Bucket *old = graph->buckets;
    uint32_t old_count = graph->bucket_mask + 1;
    graph->buckets = g_new0(Bucket, 2 * (size_t)old_count);
    graph->bucket_mask = 2 * old_count - 1;
    for (uint32_t i = 0; i < old_count; i++) {
        if (!old[i].node)
            continue;
        uint32_t at = old[i].hash & graph->bucket_mask;
        while (graph->buckets[at].node)
            at = (at + 1) & graph->bucket_mask;
        graph->buckets[at] = old[i];
    }
}

static NodeId intern_by_hash(Graph *graph, const Node *node)
{
    if (graph->buckets_used > graph->bucket_mask / 2)
        double_buckets(graph);
    uint32_t hash = node_hash(node), at = hash & graph->bucket_mask;
    for (; graph->buckets[at].node; at = (at + 1) & graph->bucket_mask) {
        if (graph->buckets[at].hash == hash && node_equal(&graph->nodes[graph->buckets[at].node], node))
            return graph->buckets[at].node;
    }
    graph->buckets_used++;
    graph->buckets[at] = (Bucket){hash, append(graph, node, 0)};
    return graph->buckets[at].node;
}

static NodeId intern_as_user(Graph *graph, const Node *node, NodeId used)
{
    unsigned listed = 0;
    for (NodeId user = graph->links[used].first_user; user; user = graph->links[user].next_user, listed++) {
        if (node_equal(&graph->nodes[user], node))
            return user;
    }
    if (listed == MAX_LISTED_USERS)
        return intern_by_hash(graph, node);
    NodeId id = append(graph, node, graph->links[used].first_user);
    return graph->links[used].first_user = id;
}

static Value add_node(Graph *graph, const Node *node)
{
    return (Value){node->bits, graph->full ? 0 : intern_by_hash(graph, node), node->width};
}

Value graph_input(Graph *graph, uint32_t offset, uint8_t byte)
{
    return add_node(graph, &(Node){.op = OP_INPUT, .width = 8, .first = offset, .last = offset, .bits = byte});
}

Value graph_length(Graph *graph, uint64_t length)
{
    return add_node(graph,
                    &(Node){.op = OP_LENGTH, .width = 64, .uses_length = 1, .first = UINT32_MAX, .bits = length});
}

static NodeId node_for(Graph *graph, Value value)
{
    if (value.node)
        return value.node;
    Node node = no_bytes;
    node.width = value.width;
    node.bits = value.bits;
    return intern_by_hash(graph, &node);
}

Value graph_add(Graph *graph, enum op op, unsigned width, Value a, Value b, Value c)
{
    Node node = {.op = (uint8_t)op, .width = (uint8_t)width, .tentative = 1, .first = UINT32_MAX};
    node.bits = op == OP_TABLE ? table_entry(graph_table(graph, b.bits), a.bits)
                               : op_apply(op, width, a.width, a.bits, b.bits, c.bits);
    if (graph->full)
        return constant(node.bits, width);
    const Value args[] = {a, b, c};
    NodeId youngest = 0;
    for (unsigned i = 0; i < op_arity(op); i++) {
        youngest = MAX(youngest, args[i].node);
        node.arg[i] = node_for(graph, args[i]);
        const Node *arg = graph_node(graph, node.arg[i]);
        node.first = MIN(node.first, arg->first);
        node.last = MAX(node.last, arg->last);
        node.uses_length |= arg->uses_length;
        node.tentative &= arg->tentative || !args[i].node;
        /* Where a value was loaded from does not make it any less plain. */
        if (op != OP_PINNED || i == 0)
            node.depth = (uint8_t)MAX(node.depth, MIN(arg->depth + (op != OP_PINNED), UINT8_MAX));
    }
    node.tentative &= youngest != 0;
    if (op == OP_ITE) {
        unsigned then = graph_node(graph, b.node)->choices, otherwise = graph_node(graph, c.node)->choices;
        node.choices = then && otherwise && then + otherwise <= MAX_CHOICES ? (then + otherwise) & 7 : 0;
    }
    if (graph->full)
        return constant(node.bits, width);
    return (Value){node.bits, intern_as_user(graph, &node, youngest), node.width};
}

Value graph_add_tentative(Graph *graph, Value value)
{
    if (!value.node)
        return value;
    value = graph_add(graph, OP_OPAQUE, value.width, value, (Value){0}, (Value){0});
    graph->nodes[value.node].tentative = value.node != 0;
    graph->has_tentative = true;
    return value;
}

size_t table_size(const Table *table)
{
    return (size_t)(table->count - 1) * table->stride + table->entry_bytes;
}

Table *table_new(uint64_t first, uint32_t count, uint32_t stride, unsigned entry_bytes)
{
    Table head = {.first = first, .count = count, .stride = stride, .entry_bytes = (uint8_t)entry_bytes};
    Table *table = g_malloc(sizeof head + table_size(&head));
    *table = head;
    return table;
}

uint64_t table_entry(const Table *table, uint64_t index)
{
    uint64_t entry = 0;
    index -= table->first;
    if (index < table->count)
        memcpy(&entry, table->bytes + index * table->stride, table->entry_bytes);
    return entry;
}

int graph_add_table(Graph *graph, Table *table)
{
    if (table_size(table) > GRAPH_MAX_TABLE_BYTES - graph->table_bytes) {
        g_free(table);
        return -1;
    }
    graph->table_bytes += table_size(table);
    g_ptr_array_add(graph->tables, table);
    return (int)graph->tables->len - 1;
}
