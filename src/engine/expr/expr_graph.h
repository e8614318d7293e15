/* Expressions over the input, as a hash-consed graph: equal expressions share a node, and a node's arguments come
 * before it. */
#pragma once

#include <glib.h>

#include "engine/expr/expr_op.h"

/* At 40 bytes a node, these keep a worker under 2 GiB. A full graph gives only concrete values. */
#define GRAPH_MAX_NODES (20u << 20)
#define GRAPH_MAX_NODES_IN_PROCESS (33u << 20)
#define GRAPH_MAX_TABLE_BYTES (32u << 20)

typedef uint32_t NodeId; /* 0 is no node */

/* A concolic value: the bits that the traced run computed and, if they depend on the input, their expression. */
typedef struct {
    uint64_t bits;
    NodeId node;
    uint8_t width;
} Value;

typedef struct {
    uint8_t op, width;
    uint8_t depth;           /* longest path to a leaf, up to 255 */
    uint8_t choices : 3;     /* leaves of a small if-then-else tree of constants; else 0 */
    uint8_t uses_length : 1; /* depends on OP_LENGTH */
    uint8_t tentative : 1;   /* see graph_add_tentative() */
    NodeId arg[3];
    uint32_t first, last; /* bounds of the input offsets that it reads; first > last for none */
    uint64_t bits;        /* its value in the traced run */
} Node;

/* A copy of memory that was read at an input-dependent index. */
typedef struct {
    uint64_t first; /* the index of entry 0 */
    uint32_t count, stride;
    uint8_t entry_bytes;
    uint8_t bytes[];
} Table;

/* Hash consing looks for a node among the users of its youngest argument first, since those are likely to be in the
 * CPU's cache, unlike a hash table's bucket. */
typedef struct {
    NodeId first_user, next_user;
} NodeLinks;

/* A bucket keeps the node's hash, so that neither a collision nor growing has to fetch the node. */
typedef struct {
    uint32_t hash;
    NodeId node;
} Bucket;

/* A comparison that was folded, since its constant is out of reach of the few bits on its other side. */
typedef struct {
    enum op op; /* OP_CONST for none */
    Value left, right;
} Unreachable;

typedef struct {
    Node *nodes;
    uint32_t count, capacity;
    bool full, has_tentative;
    NodeLinks *links; /* by node */
    Bucket *buckets;  /* the nodes that are in no list of users */
    uint32_t bucket_mask, buckets_used;
    GPtrArray *tables;
    size_t table_bytes;
    GHashTable *assumed_ranges; /* node -> the Range that the path allows it */
    Unreachable unreachable;    /* the latest, until the tracer takes it */
} Graph;

Graph *graph_new(void);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

static inline Value constant(uint64_t bits, unsigned width)
{
    return (Value){bits & width_mask(width), 0, (uint8_t)width};
}

static inline const Node *graph_node(const Graph *graph, NodeId id)
{
    return &graph->nodes[id];
}

static inline Value graph_value(const Graph *graph, NodeId id)
{
    const Node *node = graph_node(graph, id);
    return (Value){node->bits, node->op == OP_CONST ? 0 : id, node->width};
}

/* OP_CONST for a concrete value. */
static inline enum op value_op(const Graph *graph, Value value)
{
    return graph_node(graph, value.node)->op;
}

static inline Value value_arg(const Graph *graph, Value value, unsigned index)
{
    return graph_value(graph, graph_node(graph, value.node)->arg[index]);
}

static inline bool node_reads_bytes(const Node *node)
{
    return node->first <= node->last;
}

static inline bool value_reads_bytes(const Graph *graph, Value value)
{
    return node_reads_bytes(graph_node(graph, value.node));
}

static inline bool value_is_tentative(const Graph *graph, Value value)
{
    return graph->has_tentative && graph_node(graph, value.node)->tentative;
}

static inline bool value_same(Value a, Value b)
{
    return a.node == b.node && a.bits == b.bits;
}

Value graph_input(Graph *graph, uint32_t offset, uint8_t byte);
Value graph_length(Graph *graph, uint64_t length);

/* Adds the operation as it stands; engine/expr/expr_build.h simplifies first. */
Value graph_add(Graph *graph, enum op op, unsigned width, Value a, Value b, Value c);

/*
 * Marks a value that the program did not compute from the input, but that other input would change, such as a loop's
 * count. What is computed from such values and constants alone is tentative too. Where one meets any other expression
 * it turns concrete, so that it cannot spread through a trace.
 */
Value graph_add_tentative(Graph *graph, Value value);

/* Takes the table and returns its number, or -1 past GRAPH_MAX_TABLE_BYTES. */
int graph_add_table(Graph *graph, Table *table);
Table *table_new(uint64_t first, uint32_t count, uint32_t stride, unsigned entry_bytes);
size_t table_size(const Table *table);
/* The entry at an index; 0 outside the table. */
uint64_t table_entry(const Table *table, uint64_t index);

static inline const Table *graph_table(const Graph *graph, uint64_t number)
{
    return g_ptr_array_index(graph->tables, number);
}
