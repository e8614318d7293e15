/* Operations on values. Concrete arguments give a concrete result; others give a simplified node. */
#pragma once

#include "engine/expr/expr_graph.h"

Value expr_simplified(Graph *graph, enum op op, unsigned width, Value a, Value b, Value c);

static inline Value expr_make(Graph *graph, enum op op, unsigned width, Value a, Value b, Value c)
{
    if (a.node | b.node | c.node)
        return expr_simplified(graph, op, width, a, b, c);
    return (Value){op_apply(op, width, a.width, a.bits, b.bits, c.bits), 0, (uint8_t)width};
}

static inline Value expr_unary(Graph *graph, enum op op, unsigned width, Value a)
{
    return expr_make(graph, op, width, a, (Value){0}, (Value){0});
}

/* A comparison gives one bit; any other operation gives the width of a. */
static inline Value expr_binary(Graph *graph, enum op op, Value a, Value b)
{
    return expr_make(graph, op, op_compares(op) ? 1 : a.width, a, b, (Value){0});
}

static inline Value expr_with_constant(Graph *graph, enum op op, Value a, uint64_t bits)
{
    return expr_binary(graph, op, a, constant(bits, a.width));
}

static inline Value expr_not(Graph *graph, Value a)
{
    return expr_unary(graph, OP_NOT, a.width, a);
}

static inline Value expr_zext(Graph *graph, Value a, unsigned width)
{
    return expr_unary(graph, OP_ZEXT, width, a);
}

static inline Value expr_sext(Graph *graph, Value a, unsigned width)
{
    return expr_unary(graph, OP_SEXT, width, a);
}

static inline Value expr_extract(Graph *graph, Value a, unsigned lowest, unsigned width)
{
    return expr_make(graph, OP_EXTRACT, width, a, constant(lowest, 8), (Value){0});
}

static inline Value expr_sign(Graph *graph, Value a)
{
    return expr_extract(graph, a, a.width - 1u, 1);
}

static inline Value expr_concat(Graph *graph, Value high, Value low)
{
    return expr_make(graph, OP_CONCAT, (unsigned)high.width + low.width, high, low, (Value){0});
}

static inline Value expr_ite(Graph *graph, Value condition, Value then, Value otherwise)
{
    return expr_make(graph, OP_ITE, then.width, condition, then, otherwise);
}

/* The one-bit value, negated if need be, so that it is true in the traced run. */
static inline Value expr_as_observed(Graph *graph, Value condition)
{
    return condition.bits ? condition : expr_not(graph, condition);
}
