#include "engine/aim/flow_graph.h"

#include "common/base/lists.h"

enum { COST_BRANCH = 1, COST_POINTER = 1, COST_TABLE_ENTRY = 2, COST_GUESS = 4 };
enum { CALLEE_LEVELS = 4 };

typedef struct {
    uint32_t from, to;
    uint8_t cost;
    bool is_call;
} Edge;

struct FlowGraph {
    GArray *blocks;
    uint32_t nodes; /* the blocks, then the objects and switches that lie between them */
    GArray *edges;
};

typedef struct {
    FlowGraph *graph;
    const CodeScan *scan;
    const Transfer **endings; /* of each block; NULL if it runs into the next */
    GHashTable *objects;      /* Place -> its node + 1 */
} Builder;

uint32_t flow_graph_blocks(const FlowGraph *graph)
{
    return graph->blocks->len;
}

static FlowBlock *block_at(const FlowGraph *graph, uint32_t number)
{
    return &g_array_index(graph->blocks, FlowBlock, number);
}

const FlowBlock *flow_graph_block(const FlowGraph *graph, uint32_t number)
{
    return block_at(graph, number);
}

uint32_t flow_graph_find(const FlowGraph *graph, Place place)
{
    uint32_t low = 0, high = graph->blocks->len;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (block_at(graph, middle)->start <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low && block_at(graph, low - 1)->function != FLOW_NONE ? low - 1 : FLOW_NONE;
}

/* Where there are no symbols, a function begins at each place that is called. */
static void make_blocks(FlowGraph *graph, const CodeScan *scan)
{
    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < scan->transfers->len; i++) {
        const Transfer *transfer = &g_array_index(scan->transfers, Transfer, i);
        if (transfer->flow == FLOW_CALL)
            g_hash_table_add(called, GSIZE_TO_POINTER(transfer->target));
    }
    g_array_sort(scan->leaders, compare_uint64);
    const CodeRange *range = (const CodeRange *)scan->ranges->data;
    uint32_t function = FLOW_NONE;
    for (unsigned i = 0, left = scan->ranges->len; i < scan->leaders->len; i++) {
        Place start = g_array_index(scan->leaders, Place, i);
        if (i > 0 && start == g_array_index(scan->leaders, Place, i - 1))
            continue;
        for (; left > 0 && range->end <= start; left--)
            range++;
        if (left == 0 || start < range->start)
            function = FLOW_NONE;
        else if (start == range->start ||
                 (!range->has_symbol && g_hash_table_contains(called, GSIZE_TO_POINTER(start))))
            function = graph->blocks->len;
        g_array_append_vals(graph->blocks, &(FlowBlock){start, start, function}, 1);
    }
    graph->nodes = graph->blocks->len;
}

static void add_edge(FlowGraph *graph, uint32_t from, uint32_t to, uint8_t cost, bool is_call)
{
    if (from != FLOW_NONE && to != FLOW_NONE)
        g_array_append_vals(graph->edges, &(Edge){from, to, cost, is_call}, 1);
}

static const Transfer *ending_at(const Builder *builder, Place place)
{
    uint32_t block = flow_graph_find(builder->graph, place);
    return block == FLOW_NONE ? NULL : builder->endings[block];
}

static bool is_report_at(const Builder *builder, Place place)
{
    const Transfer *ending = ending_at(builder, place);
    return ending && ending->is_report;
}

/* AddressSanitizer's check of a part of a word has a second branch, which comes back unless it reports. */
static bool is_sanitizer_detour(const Builder *builder, Place side, Place other)
{
    const Transfer *next = ending_at(builder, side);
    return is_report_at(builder, side) || (next && next->flow == FLOW_BRANCH &&
                                           ((next->target == other && is_report_at(builder, next->otherwise)) ||
                                            (next->otherwise == other && is_report_at(builder, next->target))));
}

static void link_block(const Builder *builder, uint32_t block)
{
    FlowGraph *graph = builder->graph;
    const Transfer *ending = builder->endings[block];
    uint32_t function = block_at(graph, block)->function;
    if (!ending && function != FLOW_NONE && block_at(graph, block + 1)->function == function) {
        add_edge(graph, block, block + 1, 0, false);
    } else if (ending && ending->flow == FLOW_JUMP) {
        add_edge(graph, block, flow_graph_find(graph, ending->target), 0, false);
    } else if (ending && ending->flow == FLOW_BRANCH) {
        bool is_check = is_sanitizer_detour(builder, ending->target, ending->otherwise) ||
                        is_sanitizer_detour(builder, ending->otherwise, ending->target);
        add_edge(graph, block, flow_graph_find(graph, ending->target), is_check ? 0 : COST_BRANCH, false);
        add_edge(graph, block, flow_graph_find(graph, ending->otherwise), is_check ? 0 : COST_BRANCH, false);
    }
}

static void link_transfers(const Builder *builder)
{
    FlowGraph *graph = builder->graph;
    for (unsigned i = 0; i < builder->scan->transfers->len; i++) {
        const Transfer *transfer = &g_array_index(builder->scan->transfers, Transfer, i);
        uint32_t block = flow_graph_find(graph, transfer->at);
        if (block == FLOW_NONE || builder->endings[block])
            continue;
        block_at(graph, block)->last = transfer->at;
        if (transfer->flow == FLOW_CALL)
            add_edge(graph, block, flow_graph_find(graph, transfer->target), 0, true);
        if (transfer->flow != FLOW_CALL || !transfer->goes_on)
            builder->endings[block] = transfer;
    }
    for (uint32_t block = 0; block < graph->blocks->len; block++)
        link_block(builder, block);
}

static uint32_t object_node(const Builder *builder, Place place)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(builder->objects, GSIZE_TO_POINTER(place))) - 1;
}

/* Code that takes a function's address, or reads a table that holds it, stands for the call that comes of it. */
static void link_references(const Builder *builder)
{
    FlowGraph *graph = builder->graph;
    const GArray *references = builder->scan->references;
    for (unsigned i = 0; i < references->len; i++) {
        Place from = g_array_index(references, Reference, i).from;
        if (flow_graph_find(graph, from) == FLOW_NONE && object_node(builder, from) == FLOW_NONE)
            g_hash_table_insert(builder->objects, GSIZE_TO_POINTER(from), GUINT_TO_POINTER(++graph->nodes));
    }
    for (unsigned i = 0; i < references->len; i++) {
        const Reference *reference = &g_array_index(references, Reference, i);
        uint32_t object = object_node(builder, reference->from), block = flow_graph_find(graph, reference->to);
        uint32_t from = object == FLOW_NONE ? flow_graph_find(graph, reference->from) : object;
        if (block == FLOW_NONE)
            add_edge(graph, from, object_node(builder, reference->to), 0, false);
        else if (block_at(graph, block)->start == reference->to)
            add_edge(graph, from, block, object == FLOW_NONE ? COST_POINTER : COST_TABLE_ENTRY, false);
    }
}

static bool is_indirect(const Transfer *transfer, enum flow flow)
{
    return transfer && transfer->flow == flow && !transfer->target;
}

/* A block that nothing leads to is a case of its function's switch, or else handles an exception. */
static void link_cases(const Builder *builder, const bool *is_entered, uint32_t function)
{
    FlowGraph *graph = builder->graph;
    uint32_t hub = FLOW_NONE, end = function;
    for (; block_at(graph, end)->function == function; end++) {
        if (is_indirect(builder->endings[end], FLOW_JUMP))
            add_edge(graph, end, hub = hub == FLOW_NONE ? graph->nodes++ : hub, 0, false);
    }
    for (uint32_t block = function + 1; block < end; block++) {
        if (!is_entered[block])
            add_edge(graph, hub == FLOW_NONE ? function : hub, block, hub == FLOW_NONE ? COST_GUESS : COST_BRANCH,
                     false);
    }
}

/* Where pointers cannot be followed, any call through one may lead to any function that nothing else leads to. */
static void link_orphans(const Builder *builder)
{
    FlowGraph *graph = builder->graph;
    g_autofree bool *is_entered = g_new0(bool, graph->nodes);
    for (unsigned i = 0; i < graph->edges->len; i++) {
        const Edge *edge = &g_array_index(graph->edges, Edge, i);
        is_entered[edge->to] |= edge->from < graph->blocks->len;
    }
    uint32_t hub = builder->scan->misses_pointers ? graph->nodes++ : FLOW_NONE;
    for (unsigned i = 0; i < builder->scan->transfers->len; i++) {
        const Transfer *transfer = &g_array_index(builder->scan->transfers, Transfer, i);
        if (is_indirect(transfer, FLOW_CALL))
            add_edge(graph, flow_graph_find(graph, transfer->at), hub, 0, false);
    }
    for (uint32_t block = 0; block < graph->blocks->len; block++) {
        if (block_at(graph, block)->function != block)
            continue;
        link_cases(builder, is_entered, block);
        if (!is_entered[block])
            add_edge(graph, hub, block, COST_GUESS, false);
    }
}

/* The loader stores the addresses of other modules' functions. */
static void add_imports(CodeScan *scan, const GPtrArray *modules)
{
    g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
    each_of (const Module, module, modules) {
        for (unsigned i = 0; i < module->functions->len; i++) {
            const Symbol *function = &g_array_index(module->functions, Symbol, i);
            g_hash_table_insert(defined, (char *)function->name,
                                GSIZE_TO_POINTER(plain_place(module, function->address)));
        }
    }
    each_of (const Module, module, modules) {
        for (unsigned i = 0; i < module->slots->len; i++) {
            const Symbol *slot = &g_array_index(module->slots, Symbol, i);
            Reference import = {place_in(module, slot->address),
                                GPOINTER_TO_SIZE(g_hash_table_lookup(defined, slot->name))};
            if (import.to)
                g_array_append_val(scan->references, import);
        }
    }
}

FlowGraph *flow_graph_new(const GPtrArray *modules)
{
    g_auto(CodeScan) scan = code_scan_new();
    int64_t bytes_left = FLOW_GRAPH_MAX_CODE_BYTES;
    each_of (const Module, module, modules)
        code_scan_add(&scan, module, &bytes_left);
    add_imports(&scan, modules);
    FlowGraph *graph = g_new(FlowGraph, 1);
    *graph = (FlowGraph){g_array_new(false, false, sizeof(FlowBlock)), 0, g_array_new(false, false, sizeof(Edge))};
    make_blocks(graph, &scan);
    g_autofree const Transfer **endings = g_new0(const Transfer *, graph->blocks->len);
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
    Builder builder = {graph, &scan, endings, objects};
    link_transfers(&builder);
    link_references(&builder);
    link_orphans(&builder);
    return graph;
}

void flow_graph_free(FlowGraph *graph)
{
    if (!graph)
        return;
    g_array_unref(graph->blocks);
    g_array_unref(graph->edges);
    g_free(graph);
}

static uint32_t *unknown_values(uint32_t count)
{
    return memset(g_new(uint32_t, count + 1), 0xFF, (count + 1) * sizeof(uint32_t));
}

/* Dijkstra's search with a bucket for each distance (Dial's). The costs are small, so the buckets form a ring.
 * With `ends` it goes backwards, and not beyond those blocks. */
static uint32_t *search(const FlowGraph *graph, const GArray *blocks, const bool *ends, uint32_t *origins)
{
    bool backwards = ends != NULL;
    const Edge *edges = (const Edge *)graph->edges->data;
    g_autofree uint32_t *first = unknown_values(graph->nodes), *next = unknown_values(graph->edges->len);
    for (uint32_t i = 0; i < graph->edges->len; i++) {
        uint32_t node = backwards ? edges[i].to : edges[i].from;
        next[i] = first[node];
        first[node] = i;
    }
    uint32_t *distances = unknown_values(graph->nodes);
    GQueue ring[COST_GUESS + 1] = {0};
    unsigned waiting = blocks->len;
    for (unsigned i = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        distances[block] = 0;
        origins[block] = block;
        g_queue_push_tail(&ring[0], GUINT_TO_POINTER(block));
    }
    for (uint32_t distance = 0; waiting > 0; distance++) {
        for (GQueue *bucket = &ring[distance % G_N_ELEMENTS(ring)]; bucket->length > 0; waiting--) {
            uint32_t node = GPOINTER_TO_UINT(g_queue_pop_head(bucket));
            bool goes_on = distances[node] == distance && !(ends && node < graph->blocks->len && ends[node]);
            for (uint32_t i = first[node]; goes_on && i != FLOW_NONE; i = next[i]) {
                uint32_t other = backwards ? edges[i].from : edges[i].to, further = distance + edges[i].cost;
                if (further >= distances[other])
                    continue;
                distances[other] = further;
                origins[other] = origins[node];
                g_queue_push_tail(&ring[further % G_N_ELEMENTS(ring)], GUINT_TO_POINTER(other));
                waiting++;
            }
        }
    }
    return distances;
}

uint32_t *flow_graph_distances_to(const FlowGraph *graph, const GArray *blocks, const bool *visited)
{
    g_autofree uint32_t *origins = unknown_values(graph->nodes);
    return search(graph, blocks, visited, origins);
}

uint32_t *flow_graph_distances_from(const FlowGraph *graph, const GArray *blocks, uint32_t **origins)
{
    *origins = unknown_values(graph->nodes);
    return search(graph, blocks, NULL, *origins);
}

uint32_t *flow_graph_function_distances(const FlowGraph *graph, const uint32_t *distances, const bool *visited)
{
    uint32_t *functions = unknown_values(graph->blocks->len);
    for (uint32_t block = 0; block < graph->blocks->len; block++) {
        uint32_t function = block_at(graph, block)->function;
        if (visited[block])
            functions[function] = MIN(functions[function], distances[block]);
    }
    for (unsigned level = 0; level < CALLEE_LEVELS; level++) {
        for (unsigned i = 0; i < graph->edges->len; i++) {
            const Edge *edge = &g_array_index(graph->edges, Edge, i);
            if (!edge->is_call || !visited[edge->from])
                continue;
            uint64_t caller = (uint64_t)functions[block_at(graph, edge->from)->function] + COST_BRANCH;
            uint64_t near = MIN(distances[edge->from], caller) + COST_BRANCH;
            uint32_t *callee = &functions[block_at(graph, edge->to)->function];
            *callee = (uint32_t)MIN(*callee, near);
        }
    }
    return functions;
}
