#include "solve/checksum.h"

#include "expr/slice.h"
#include "solve/problem.h"

enum {
    MAX_WALKED_NODES = 1 << 16,
    MAX_DIGEST_BYTES = 64,
    BITS_IN_A_DIGIT = 3, /* octal is the longest way to write a number */
    LEAST_DERIVED_BITS = 16,
    LEAST_RESIDUE_BYTES = 4,
    SAMPLED_BYTES = 8,
    NEARBY_EVENTS = 32,
    EVENTS_OF_A_USE = 1024,
    NODES_OF_A_USE = 32,
};

/* The sides of a condition's equations, as GArrays of NodeId. */
typedef struct {
    GArray *stored, *computed;
    GByteArray *expected;
    unsigned bits;
    bool pairs; /* some computed side has a stored one */
} Sides;

static void sides_clear(Sides *sides)
{
    g_array_unref(sides->stored);
    g_array_unref(sides->computed);
    g_byte_array_unref(sides->expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

void checksum_free(Checksum *checksum)
{
    if (!checksum)
        return;
    g_array_unref(checksum->covered);
    g_array_unref(checksum->stored);
    g_bytes_unref(checksum->expected);
    g_free(checksum);
}

Place matching_destination(const Trace *trace, const Event *event)
{
    if (!event_has_two_sides(event) || trace_site(trace, event)->in_runtime ||
        !node_reads_bytes(graph_node(trace->graph, event->condition)))
        return 0;
    for (unsigned side = 0; side < 2; side++) {
        Place destination = trace_site(trace, event)->destinations[side];
        g_autoptr(GArray) literals = literals_of(trace->graph, trace_condition_for(trace, event, destination));
        unsigned equations = 0;
        for (unsigned i = 0; i < literals->len; i++)
            equations += literal_is_equation(&g_array_index(literals, Literal, i));
        if (equations > 0 && equations == literals->len)
            return destination;
    }
    return 0;
}

static bool looks_up(const Graph *graph, NodeId id)
{
    const Node *node = graph_node(graph, id);
    bool found = node->op == OP_TABLE;
    for (unsigned i = 0; !found && i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++)
        found = looks_up(graph, node->arg[i]);
    return found;
}

/* A table-driven CRC of two bytes is as shallow as a stored one. */
static bool is_undecoded(const Graph *graph, Value value)
{
    return is_plain_input(graph, value) && !looks_up(graph, value.node);
}

static unsigned count_bytes(const Graph *graph, Value value)
{
    g_autoptr(GArray) offsets = offsets_read_by(graph, &value.node, 1, MAX_WALKED_NODES);
    return offsets->len;
}

static bool fits_as_digits(unsigned bytes, unsigned bits)
{
    return bytes <= bits / BITS_IN_A_DIGIT + 1;
}

static void expect(Sides *sides, Value stored, uint64_t bits)
{
    g_array_append_val(sides->stored, stored.node);
    g_byte_array_append(sides->expected, (const uint8_t *)&(uint64_t){GUINT64_TO_LE(bits)}, (stored.width + 7u) / 8);
}

/* False for a copy, and for an equation with the input's length: forcing that lets the target read past its input. */
static bool sort_sides(const Graph *graph, const Literal *literal, Sides *sides)
{
    Value pair[2];
    literal_sides(graph, literal, pair);
    sides->bits += literal->left.width;
    if (value_reads_bytes(graph, pair[0]) && value_reads_bytes(graph, pair[1])) {
        bool plain[2] = {is_undecoded(graph, pair[0]), is_undecoded(graph, pair[1])};
        unsigned bytes[2] = {count_bytes(graph, pair[0]), count_bytes(graph, pair[1])};
        /* A CRC whose bits are branches keeps a trace of its last byte, and is otherwise a constant. */
        if (plain[0] && plain[1] && bytes[0] != bytes[1]) {
            expect(sides, pair[bytes[1] > bytes[0]], pair[bytes[1] < bytes[0]].bits);
            return true;
        }
        unsigned stored = plain[0] != plain[1] ? plain[1] : bytes[1] < bytes[0];
        /* Otherwise they are only the last two terms of a residue. */
        if (literal->right.node ||
            (8 * bytes[stored] >= literal->left.width && fits_as_digits(bytes[stored], literal->left.width))) {
            g_array_append_val(sides->stored, pair[stored].node);
            g_array_append_val(sides->computed, pair[!stored].node);
            sides->pairs = true;
            return !plain[0] || !plain[1];
        }
    }
    bool plain = is_undecoded(graph, literal->left);
    if (plain)
        expect(sides, literal->left, literal->right.bits);
    else
        g_array_append_val(sides->computed, literal->left.node);
    return !literal->right.node && value_reads_bytes(graph, literal->left) &&
           !(plain && graph_node(graph, literal->left.node)->uses_length);
}

static GArray *offsets_of(const Graph *graph, const GArray *nodes)
{
    return offsets_read_by(graph, (const NodeId *)(void *)nodes->data, nodes->len, MAX_WALKED_NODES);
}

/* A checksum notices nearly every change of one byte. A search or a comparison does not. */
static bool notices_changes(const Graph *graph, const GArray *computed, const GArray *covered)
{
    g_autoptr(GArray) sample = offsets_new();
    unsigned count = MIN(covered->len, SAMPLED_BYTES), noticed = 0;
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(sample, &(uint32_t){offsets_at(covered, (unsigned)((uint64_t)i * covered->len / count))},
                            1);
    g_autoptr(Slice) slice = slice_new(graph, sample);
    g_autofree StepId *results = g_new(StepId, computed->len);
    for (unsigned r = 0; r < computed->len; r++)
        results[r] = slice_add(slice, graph_value(graph, g_array_index(computed, NodeId, r)));
    uint64_t *values = slice_values(slice);
    for (unsigned i = 0; i < count; i++) {
        values[i] ^= 1;
        slice_evaluate(slice, slice->computed);
        values[i] ^= 1;
        bool changed = slice->outside_table;
        for (unsigned r = 0; r < computed->len; r++)
            changed |= values[results[r]] != graph_node(graph, g_array_index(computed, NodeId, r))->bits;
        noticed += changed;
    }
    return 4 * noticed >= 3 * count;
}

static NodeId core_of(const Graph *graph, NodeId id)
{
    while (graph_node(graph, id)->op == OP_EXTRACT || graph_node(graph, id)->op == OP_ZEXT ||
           graph_node(graph, id)->op == OP_SEXT || graph_node(graph, id)->op == OP_NOT)
        id = graph_node(graph, id)->arg[0];
    return id;
}

/* A hash that is compared with several constants chooses among keywords. */
static bool is_compared_nearby(const Trace *trace, unsigned index, NodeId value)
{
    const Graph *graph = trace->graph;
    NodeId core = core_of(graph, value), own = core_of(graph, trace_event(trace, index)->condition);
    for (unsigned i = index - MIN(index, NEARBY_EVENTS); i < MIN(trace->events->len, index + NEARBY_EVENTS); i++) {
        const Event *event = trace_event(trace, i);
        const Node *comparison = graph_node(graph, core_of(graph, event->condition));
        if (event_has_two_sides(event) && !event->too_narrow && core_of(graph, event->condition) != own &&
            op_compares(comparison->op) &&
            (core_of(graph, comparison->arg[0]) == core || core_of(graph, comparison->arg[1]) == core))
            return true;
    }
    return false;
}

/* Gives up on a long computation, which is an outer checksum rather than a use. */
static bool soon_reads(const Graph *graph, NodeId id, NodeId ignored, const GArray *offsets, int *nodes_left)
{
    const Node *node = graph_node(graph, id);
    if (id == ignored || !offsets_touch(offsets, node) || --*nodes_left < 0)
        return false;
    bool reads = node->op == OP_INPUT;
    for (unsigned i = 0; i < (node->op == OP_PINNED ? 1 : op_arity(node->op)); i++)
        reads |= soon_reads(graph, node->arg[i], ignored, offsets, nodes_left);
    return reads;
}

/* Sizes, counts and tags are used for something. A checksum is only compared. */
static bool is_used_elsewhere(const Trace *trace, unsigned index, const GArray *stored)
{
    NodeId own = core_of(trace->graph, trace_event(trace, index)->condition);
    for (unsigned i = index - MIN(index, EVENTS_OF_A_USE); i < MIN(trace->events->len, index + EVENTS_OF_A_USE); i++) {
        int nodes_left = NODES_OF_A_USE;
        if (!trace_event(trace, i)->too_narrow &&
            soon_reads(trace->graph, trace_event(trace, i)->condition, own, stored, &nodes_left) && nodes_left >= 0)
            return true;
    }
    return false;
}

static bool is_text(GBytes *expected)
{
    size_t size;
    const char *bytes = g_bytes_get_data(expected, &size);
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isprint(bytes[i]) && (bytes[i] || i + 1 < size))
            return false;
    }
    return true;
}

static bool is_plausible(const Trace *trace, unsigned index, const Checksum *checksum, const Sides *sides)
{
    const GArray *covered = checksum->covered, *stored = checksum->stored;
    switch (checksum->kind) {
    case CHECKSUM_STORED:
        return covered->len >= 2u + (sides->bits <= 8) && fits_as_digits(stored->len, sides->bits) &&
               notices_changes(trace->graph, sides->computed, covered);
    case CHECKSUM_RESIDUE:
        return stored->len == 0 && sides->bits >= 8 && covered->len >= MAX(sides->bits / 8 + 1, LEAST_RESIDUE_BYTES) &&
               !is_compared_nearby(trace, index, g_array_index(sides->computed, NodeId, 0)) &&
               notices_changes(trace->graph, sides->computed, covered);
    default:
        return 8 * stored->len >= LEAST_DERIVED_BITS && stored->len <= MAX_DIGEST_BYTES &&
               !is_text(checksum->expected) && !is_used_elsewhere(trace, index, stored);
    }
}

Checksum *checksum_at(const Trace *trace, unsigned index)
{
    const Graph *graph = trace->graph;
    const Event *event = trace_event(trace, index);
    const Node *node = graph_node(graph, event->condition);
    Place destination = node->first < node->last ? matching_destination(trace, event) : 0;
    if (!destination)
        return NULL;
    Value condition = trace_condition_for(trace, event, destination);
    g_autoptr(GArray) literals = literals_of(graph, condition);
    g_auto(Sides) sides = {.stored = g_array_new(false, false, sizeof(NodeId)),
                           .computed = g_array_new(false, false, sizeof(NodeId)),
                           .expected = g_byte_array_new()};
    for (unsigned i = 0; i < literals->len; i++) {
        if (!sort_sides(graph, &g_array_index(literals, Literal, i), &sides))
            return NULL;
    }
    g_autoptr(Checksum) checksum = g_new(Checksum, 1);
    *checksum = (Checksum){.kind = sides.pairs           ? CHECKSUM_STORED
                                   : sides.computed->len ? CHECKSUM_RESIDUE
                                                         : CHECKSUM_DERIVED,
                           .destination = destination,
                           .condition = condition,
                           .covered = offsets_of(graph, sides.computed),
                           .stored = offsets_of(graph, sides.stored),
                           .expected = g_bytes_new(sides.expected->data, sides.expected->len)};
    offsets_remove(checksum->covered, checksum->stored);
    return is_plausible(trace, index, checksum, &sides) ? g_steal_pointer(&checksum) : NULL;
}
