#include "engine/expr/checksum_shape.h"

enum { WIDE_BITS = 16, WIDE_BYTES = 3, COMPUTED_DEPTH = 3, SUMMED_BYTES = 4 };

static bool is_wide(unsigned bits, const Node *bounds)
{
    return bits >= WIDE_BITS ||
           (bits > 0 && node_reads_bytes(bounds) && bounds->last - bounds->first >= WIDE_BYTES - 1);
}

enum checksum_shape literal_checksum_shape(const Graph *graph, const Literal *literal)
{
    Node bounds = literal_bounds(graph, literal);
    if (!literal_is_equation(literal))
        return SHAPE_NO_CHECKSUM;
    if (bounds.first < bounds.last) {
        if (value_reads_bytes(graph, literal->left) && value_reads_bytes(graph, literal->right))
            return SHAPE_STORED_CHECKSUM;
        /* One byte that is cut from a wider value is part of a split comparison, and no sum. */
        bool is_byte_sum =
            bounds.last - bounds.first >= SUMMED_BYTES - 1 && value_op(graph, literal->left) != OP_EXTRACT;
        if (literal->right.node ||
            (bounds.depth >= COMPUTED_DEPTH && (literal->left.width >= WIDE_BITS || is_byte_sum)))
            return SHAPE_RESIDUE;
    }
    return is_wide(literal->left.width, &bounds) ? SHAPE_WIDE_EQUATION : SHAPE_NO_CHECKSUM;
}

enum checksum_shape condition_checksum_shape(const Graph *graph, Value condition)
{
    g_autoptr(GArray) literals = literals_of(graph, condition);
    enum checksum_shape strongest = SHAPE_NO_CHECKSUM;
    unsigned bits = 0;
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        strongest = MAX(strongest, literal_checksum_shape(graph, literal));
        bits += literal_is_equation(literal) ? literal->left.width : 0;
    }
    /* Narrow equations add up, as in a comparison of strings. */
    return MAX(strongest, is_wide(bits, graph_node(graph, condition.node)) ? SHAPE_WIDE_EQUATION : SHAPE_NO_CHECKSUM);
}
