/*
 * What a checksum looks like: an equation on several input bytes that nearly any change of them breaks. The solver
 * drops such conditions from a path constraint, the candidate loop repairs them first, and a survey takes them for a
 * run's last check.
 */
#pragma once

#include "engine/expr/literal.h"

/* From the weakest sign of a checksum to the strongest. */
enum checksum_shape {
    SHAPE_NO_CHECKSUM,
    SHAPE_WIDE_EQUATION,   /* a magic number, or one byte of a checksum that is compared a byte at a time */
    SHAPE_RESIDUE,         /* a value that is computed from the bytes must equal something else */
    SHAPE_STORED_CHECKSUM, /* both sides come from the input's bytes */
};

enum checksum_shape literal_checksum_shape(const Graph *graph, const Literal *literal);
/* The strongest shape among the condition's literals. */
enum checksum_shape condition_checksum_shape(const Graph *graph, Value condition);

/* Arithmetic on a few fields looks like a checksum too, but takes few steps. */
static inline bool is_short_computation(const Node *node)
{
    return node->depth <= 24;
}

static inline bool literal_is_checksum(const Graph *graph, const Literal *literal)
{
    return literal_checksum_shape(graph, literal) >= SHAPE_RESIDUE;
}
