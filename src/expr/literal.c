#include "expr/literal.h"

enum { MAX_LITERALS = 8192 };

static void push(GArray *pending, Value left, uint64_t bits)
{
    Literal literal = {left, constant(bits, left.width)};
    g_array_append_val(pending, literal);
}

/* Pushes the parts of `value == bits` and returns true, or returns false if it has none. */
static bool split(const Graph *graph, Value value, uint64_t bits, GArray *pending)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    if (op == OP_NOT) {
        push(pending, a, ~bits);
    } else if ((op == OP_AND && bits == width_mask(value.width)) || (op == OP_OR && bits == 0)) {
        push(pending, b, bits);
        push(pending, a, bits);
    } else if (a.width > 1 && ((op == OP_EQ && bits) || ((op == OP_XOR || op == OP_SUB) && bits == 0))) {
        Literal literal = {a.node ? a : b, a.node ? b : a};
        g_array_append_val(pending, literal);
    } else if ((op == OP_ZEXT || op == OP_SEXT) &&
               op_apply(op, value.width, a.width, bits & width_mask(a.width), 0, 0) == bits) {
        push(pending, a, bits);
    } else if (op == OP_CONCAT && graph_node(graph, value.node)->depth > value.width / 8) {
        /* Deeper than a plain load of several bytes: the lanes of a vector comparison, say. */
        push(pending, a, bits >> b.width);
        push(pending, b, bits);
    } else {
        return false;
    }
    return true;
}

void literals_append(const Graph *graph, Value condition, GArray *literals)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Literal));
    push(pending, condition, 1);
    for (unsigned splits = 0; pending->len > 0;) {
        Literal literal = g_array_index(pending, Literal, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        if (!literal.left.node && literal_holds(&literal))
            continue;
        if (literal.right.node || splits++ >= MAX_LITERALS || !split(graph, literal.left, literal.right.bits, pending))
            g_array_append_val(literals, literal);
    }
}

GArray *literals_of(const Graph *graph, Value condition)
{
    GArray *literals = g_array_new(false, false, sizeof(Literal));
    literals_append(graph, condition, literals);
    return literals;
}

unsigned literals_equated_bits(const Graph *graph, Value condition)
{
    g_autoptr(GArray) literals = literals_of(graph, condition);
    unsigned bits = 0;
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        if (literal_is_equation(literal))
            bits += literal->left.width;
    }
    return bits;
}

enum difficulty literals_difficulty(const Graph *graph, Value condition)
{
    g_autoptr(GArray) literals = literals_of(graph, condition);
    bool trivial = true, stored = true;
    for (unsigned i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        trivial &= value_op(graph, literal->left) == OP_EQ && !literal_is_equation(literal) && !literal->right.bits;
        stored &= literal_is_equation(literal) &&
                  (is_plain_input(graph, literal->left) || is_plain_input(graph, literal->right));
    }
    if (trivial || stored)
        return trivial ? DIFFICULTY_TRIVIAL : DIFFICULTY_STORED;
    return graph_node(graph, condition.node)->depth == UINT8_MAX ? DIFFICULTY_TANGLED : DIFFICULTY_ORDINARY;
}
