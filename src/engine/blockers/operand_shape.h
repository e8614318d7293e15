/* The structure of one side of a comparison, as far as its expression shows it. */
#pragma once

#include "common/records/blocker_tags.h"
#include "engine/expr/expr_graph.h"

typedef struct {
    Tags tags;         /* of bits, arithmetic and loads; the trace tells how a loop ends */
    bool nonlinear;    /* more than sums, constant factors and remainders */
    NodeId loop_start; /* a node from an early round of a computation that repeats itself; else 0 */
} Operand;

Operand operand_inspect(const Graph *graph, Value value);

/* Whether the operation only cuts, widens or joins values. */
static inline bool op_moves_bits(enum op op)
{
    return op == OP_ZEXT || op == OP_SEXT || op == OP_EXTRACT || op == OP_CONCAT || op == OP_PINNED || op == OP_OPAQUE;
}
