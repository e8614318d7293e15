#include "engine/solver/byte_windows.h"

#include "engine/expr/checksum_shape.h"

enum { MAX_STORED_BYTES = 160, MAX_STORED_NODES = 8192, NARROW_SPAN = 8, MAX_CHECKSUMS = 8, MAX_INSPECTED = 2048 };
enum { MAX_SYSTEM_CONDITIONS = 64 };

static GPtrArray *sets_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static void remove_locked(const Problem *problem, GArray *offsets)
{
    if (problem->restrictions.locked)
        offsets_remove(offsets, problem->restrictions.locked);
}

/* 0 if neither side can be the stored one, as when a long computation must equal a constant. */
static NodeId stored_side(const Graph *graph, const Literal *literal, bool deeper)
{
    Value sides[2];
    literal_sides(graph, literal, sides);
    const Node *left = graph_node(graph, sides[0].node), *right = graph_node(graph, sides[1].node);
    if (!node_reads_bytes(left) || !node_reads_bytes(right)) {
        Value side = sides[node_reads_bytes(right)];
        return is_plain_input(graph, side) ? side.node : 0;
    }
    if (left->first == right->first && left->last == right->last && !is_plain_input(graph, sides[0]) &&
        !is_plain_input(graph, sides[1]))
        return 0;
    if (is_plain_input(graph, sides[0]) != is_plain_input(graph, sides[1]))
        return sides[is_plain_input(graph, sides[1]) != deeper].node;
    /* Of two sides as deep, the later is the likelier to be stored. */
    bool take_right = left->depth == right->depth ? right->last > left->last : right->depth < left->depth;
    return sides[take_right != deeper].node;
}

static GArray *side_offsets(const Problem *problem, bool deeper)
{
    g_autoptr(GArray) sides = g_array_new(false, false, sizeof(NodeId));
    for (unsigned i = 0; i < problem->literals->len; i++) {
        const Literal *literal = &g_array_index(problem->literals, Literal, i);
        if (literal_holds(literal))
            continue;
        NodeId side = literal_is_equation(literal) ? stored_side(problem->graph, literal, deeper) : 0;
        if (!side)
            return offsets_new();
        g_array_append_val(sides, side);
    }
    return offsets_read_by(problem->graph, (NodeId *)(void *)sides->data, sides->len, MAX_STORED_NODES);
}

GPtrArray *problem_stored_sides(Problem *problem)
{
    GPtrArray *sets = sets_new();
    for (unsigned deeper = 0; deeper < 2; deeper++) {
        g_autoptr(GArray) offsets = side_offsets(problem, deeper);
        remove_locked(problem, offsets);
        /* Text that is decoded digit by digit is deep too, but it reads at most a few bytes for each that it gives. */
        unsigned most = deeper ? literals_equated_bits(problem->graph, problem->goal) / 3 : MAX_STORED_BYTES;
        if (offsets->len > 0 && offsets->len <= MAX(most, deeper ? 0 : problem->literals->len))
            g_ptr_array_add(sets, g_steal_pointer(&offsets));
    }
    return sets;
}

/* For each byte of the input: 1 if a narrow condition of the path reads it, 2 if it is to be avoided, else 0. */
static uint8_t *weigh_bytes(const Problem *problem)
{
    size_t size = g_bytes_get_size(problem->trace->input);
    uint8_t *weights = g_malloc0(size + 1);
    for (unsigned i = 0; i < problem->path->len; i++) {
        Node bounds = literal_bounds(problem->graph, &g_array_index(problem->path, Literal, i));
        for (uint32_t at = bounds.first; bounds.last - bounds.first < NARROW_SPAN && at <= bounds.last; at++)
            weights[at] = 1;
    }
    GHashTableIter bytes;
    gpointer offset;
    g_hash_table_iter_init(&bytes, problem->by_byte);
    while (g_hash_table_iter_next(&bytes, &offset, NULL))
        weights[GPOINTER_TO_UINT(offset)] = 1;
    const GArray *avoided = problem->restrictions.avoided;
    for (unsigned i = 0; avoided && i < avoided->len && offsets_at(avoided, i) < size; i++)
        weights[offsets_at(avoided, i)] = 2;
    return weights;
}

/* Appends up to `most` bytes that can change: the least constrained first, and among those the last. */
static void append_best(Problem *problem, const uint8_t *weights, const GArray *offsets, unsigned most, GArray *order)
{
    unsigned taken = 0, inspected = 0;
    for (unsigned weight = 0; weight <= 2; weight++) {
        for (unsigned i = offsets->len; i-- > 0 && taken < most && inspected < MAX_INSPECTED;) {
            uint32_t offset = offsets_at(offsets, i);
            const GArray *locked = problem->restrictions.locked;
            if (weights[offset] != weight || (locked && offsets_contain(locked, offset)))
                continue;
            inspected++;
            /* Where the goal reads few bytes, even a fixed one may have to change, without the path. */
            if (offsets->len <= NARROW_SPAN || problem_domain(problem, offset)->count > 1) {
                g_array_append_val(order, offset);
                taken++;
            }
        }
    }
}

static void add_prefix(GPtrArray *sets, const GArray *order, unsigned count)
{
    GArray *window = g_array_append_vals(offsets_new(), order->data, count);
    offsets_normalise(window);
    g_ptr_array_add(sets, window);
}

/* The bytes that the path ties to the goal's, through its latest equations or else any condition. */
static GArray *tied_offsets(const Problem *problem)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(NodeId));
    for (unsigned checksums = 2; checksums-- > 0;) {
        for (unsigned i = problem->path->len; i-- > 0 && nodes->len < 2 * MAX_CHECKSUMS * (2 - checksums);) {
            const Literal *literal = &g_array_index(problem->path, Literal, i);
            Node bounds = literal_bounds(problem->graph, literal);
            if (literal_is_checksum(problem->graph, literal) == checksums && offsets_touch(problem->needed, &bounds))
                g_array_append_vals(nodes, (NodeId[]){literal->left.node, literal->right.node}, 2);
        }
    }
    GArray *offsets = offsets_read_by(problem->graph, (NodeId *)(void *)nodes->data, nodes->len, MAX_STORED_NODES);
    offsets_remove(offsets, problem->needed);
    return offsets;
}

GPtrArray *problem_windows(Problem *problem, unsigned most_bytes)
{
    GPtrArray *sets = sets_new();
    g_autofree uint8_t *weights = weigh_bytes(problem);
    g_autoptr(GArray) order = offsets_new();
    append_best(problem, weights, problem->needed, most_bytes, order);
    if (order->len == 0)
        return sets;
    for (unsigned count = 4; count < order->len; count *= count < 8 ? 2 : 4)
        add_prefix(sets, order, count);
    add_prefix(sets, order, order->len);

    unsigned own = order->len;
    if (own < most_bytes) {
        g_autoptr(GArray) tied = tied_offsets(problem);
        append_best(problem, weights, tied, most_bytes - own, order);
    }
    if (order->len > own + NARROW_SPAN)
        add_prefix(sets, order, own + NARROW_SPAN / 2);
    if (order->len > own)
        add_prefix(sets, order, order->len);
    return sets;
}

/* Adds the bytes of each short condition that shares one with the set, while they fit. Returns how many did share. */
static unsigned add_sharing_conditions(const Problem *problem, GArray *offsets, unsigned most_bytes)
{
    unsigned sharing = 0, inspected = 0;
    for (unsigned i = problem->path->len; i-- > 0 && inspected < MAX_SYSTEM_CONDITIONS;) {
        const Literal *literal = &g_array_index(problem->path, Literal, i);
        Node bounds = literal_bounds(problem->graph, literal);
        if (!is_short_computation(&bounds) || !offsets_touch(offsets, &bounds))
            continue;
        inspected++;
        g_autoptr(GArray) joined =
            offsets_read_by(problem->graph, (NodeId[]){literal->left.node, literal->right.node}, 2, MAX_STORED_NODES);
        unsigned apart = joined->len + offsets->len;
        offsets_add(joined, offsets);
        sharing += joined->len < apart;
        if (joined->len < apart && joined->len <= most_bytes)
            offsets_add(offsets, joined);
    }
    return sharing;
}

GPtrArray *problem_system(Problem *problem, unsigned most_bytes)
{
    GPtrArray *sets = sets_new();
    if (problem->needed->len < 2 || problem->needed->len > most_bytes ||
        !is_short_computation(graph_node(problem->graph, problem->goal.node)))
        return sets;
    g_autoptr(GArray) offsets = g_array_copy(problem->needed);
    unsigned sharing = 0;
    for (unsigned before = 0; before < offsets->len;) {
        before = offsets->len;
        sharing = add_sharing_conditions(problem, offsets, most_bytes);
    }
    remove_locked(problem, offsets);
    if (sharing + problem->literals->len > 1 && offsets->len > 0)
        g_ptr_array_add(sets, g_steal_pointer(&offsets));
    return sets;
}
