#include "engine/checksum/checksum.h"

#include "engine/checksum/operand_uses.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"

enum {
    MAX_WALKED_NODES = 1 << 16,
    MAX_DIGEST_BYTES = 64,
    BITS_IN_A_DIGIT = 3, /* octal is the longest way to write a number */
    LEAST_DERIVED_BITS = 16,
    LEAST_RESIDUE_BYTES = 4,
    SAMPLED_BYTES = 8,
    SCRAMBLES = 16,
    SCRAMBLED_BASES = 4,
};
/* The bits of compressed data that steer its decoder are not in the expression of what it decodes. */
#define LEAST_NOTICED 0.75
#define LEAST_NOTICED_BY_A_RESIDUE 0.9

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

static unsigned count_bytes(const Graph *graph, Value value)
{
    g_autoptr(GArray) offsets = offsets_read_by(graph, &value.node, 1, MAX_WALKED_NODES);
    return offsets->len;
}

static bool fits_as_digits(unsigned bytes, unsigned bits)
{
    return bytes <= bits / BITS_IN_A_DIGIT + 1;
}

/* A table-driven CRC of two bytes is as shallow as a stored one, and so is a vectorised sum of many. */
static bool is_undecoded(const Graph *graph, Value value)
{
    const Node *node = graph_node(graph, value.node);
    return is_plain_input(graph, value) && !looks_up(graph, value.node) &&
           (fits_as_digits(node->last - node->first + 1, value.width) ||
            fits_as_digits(count_bytes(graph, value), value.width));
}

static void expect(Sides *sides, Value stored, uint64_t bits)
{
    g_array_append_val(sides->stored, stored.node);
    g_byte_array_append(sides->expected, (const uint8_t *)&(uint64_t){GUINT64_TO_LE(bits)}, (stored.width + 7u) / 8);
}

/* False for a copy, and for an equation with the input's length: bypassing that lets the target read past its input. */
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

/* The computed sides of a comparison, as functions of a sample of the bytes that they cover. */
typedef struct {
    Slice *slice;
    const GArray *results; /* of StepId */
} Function;

/* What its sampled bytes are XORed with. */
typedef struct {
    uint8_t bytes[SAMPLED_BYTES];
} Flips;

/* A hash of its results. */
static uint64_t value_with(const Function *function, Flips flips)
{
    Slice *slice = function->slice;
    uint64_t *values = slice_values(slice), hash = 0;
    for (unsigned i = 0; i < slice->free->len; i++)
        values[i] ^= flips.bytes[i];
    slice_evaluate(slice, slice->computed);
    for (unsigned i = 0; i < function->results->len; i++)
        hash = (hash * UINT64_C(0x9E3779B97F4A7C15)) + values[g_array_index(function->results, StepId, i)];
    for (unsigned i = 0; i < slice->free->len; i++)
        values[i] ^= flips.bytes[i];
    return hash;
}

/* The share of one-byte changes to `base` that change the result. */
static double share_noticed(const Function *function, Flips base)
{
    uint64_t unchanged = value_with(function, base);
    unsigned count = function->slice->free->len, noticed = 0;
    for (unsigned i = 0; i < count; i++) {
        Flips flips = base;
        flips.bytes[i] ^= 1u << i % FLIPPED_BITS;
        noticed += value_with(function, flips) != unchanged || function->slice->outside_table;
    }
    return (double)noticed / count;
}

static Flips scramble(GRand *random)
{
    Flips flips;
    for (unsigned i = 0; i < SAMPLED_BYTES; i++)
        flips.bytes[i] = (uint8_t)g_rand_int_range(random, 0, 2 << FLIPPED_BITS);
    return flips;
}

/* The result of a comparison, or a value that it selects, has only a few. */
static bool has_many_values(const Function *function, GRand *random)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < SCRAMBLES && 2 * g_hash_table_size(seen) < SCRAMBLES; i++)
        g_hash_table_add(seen, GSIZE_TO_POINTER(value_with(function, scramble(random))));
    return 2 * g_hash_table_size(seen) >= SCRAMBLES;
}

/* A test of some bits, such as against a mask, notices all changes for a few inputs only. */
static bool notices_changes_everywhere(const Function *function, GRand *random)
{
    double noticed = 0;
    for (unsigned i = 0; i < SCRAMBLED_BASES; i++)
        noticed += share_noticed(function, scramble(random));
    return noticed >= LEAST_NOTICED_BY_A_RESIDUE * SCRAMBLED_BASES;
}

/* A checksum notices nearly every change of one byte, and has many values. A search or a comparison does not. */
static bool behaves_as_a_checksum(const Graph *graph, const GArray *computed, const Checksum *checksum)
{
    const GArray *covered = checksum->covered;
    g_autoptr(GArray) sample = offsets_new(), results = g_array_new(false, false, sizeof(StepId));
    unsigned count = MIN(covered->len, SAMPLED_BYTES);
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(sample, &(uint32_t){offsets_at(covered, (unsigned)((uint64_t)i * covered->len / count))},
                            1);
    g_autoptr(Slice) slice = slice_new(graph, sample);
    for (unsigned i = 0; i < computed->len; i++)
        g_array_append_vals(results,
                            &(StepId){slice_add(slice, graph_value(graph, g_array_index(computed, NodeId, i)))}, 1);
    const Function function = {slice, results};
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    return share_noticed(&function, (Flips){0}) >= LEAST_NOTICED && has_many_values(&function, random) &&
           (checksum->kind != CHECKSUM_RESIDUE || notices_changes_everywhere(&function, random));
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
               behaves_as_a_checksum(trace->graph, sides->computed, checksum);
    case CHECKSUM_RESIDUE:
        return stored->len == 0 && sides->bits >= 8 && covered->len >= MAX(sides->bits / 8 + 1, LEAST_RESIDUE_BYTES) &&
               !value_is_compared_nearby(trace, index, g_array_index(sides->computed, NodeId, 0)) &&
               behaves_as_a_checksum(trace->graph, sides->computed, checksum);
    default:
        return 8 * stored->len >= LEAST_DERIVED_BITS && stored->len <= MAX_DIGEST_BYTES &&
               !is_text(checksum->expected) && !bytes_are_read_nearby(trace, index, stored);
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
                           .bits = sides.bits,
                           .covered = offsets_of(graph, sides.computed),
                           .stored = offsets_of(graph, sides.stored),
                           .expected = g_bytes_new(sides.expected->data, sides.expected->len)};
    offsets_remove(checksum->covered, checksum->stored);
    return is_plausible(trace, index, checksum, &sides) ? g_steal_pointer(&checksum) : NULL;
}

bool checksum_has_spare_bytes(const Checksum *checksum, const Trace *trace, unsigned index, GHashTable *guards)
{
    /* A residue does not tell which of its bytes are there to make it come out right, but the ends are the likeliest.
     */
    bool residue = checksum->kind == CHECKSUM_RESIDUE;
    g_autoptr(GArray) offsets = g_array_copy(residue ? checksum->covered : checksum->stored);
    if (offsets->len > MAX_DIGEST_BYTES)
        g_array_remove_range(offsets, MAX_DIGEST_BYTES / 2, offsets->len - MAX_DIGEST_BYTES);
    /* What follows a mismatch, such as a search for the next record, says nothing of the bytes' meaning. */
    unsigned end = checksum->condition.bits ? trace->events->len : index;
    unsigned needed = residue ? MIN(checksum->bits / 8, offsets->len / 2) : offsets->len;
    return 4 * bytes_count_spare(trace, index, end, offsets, guards) >= 3 * needed;
}
