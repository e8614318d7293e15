#include "engine/expr/literal.h"

enum { MAX_LITERALS = 8192, MAX_PLAIN_NODES = 256, THREE_WAY_DEPTH = 6 };

static void push(GArray *pending, Value left, uint64_t bits)
{
    Literal literal = {left, constant(bits, left.width)};
    g_array_append_val(pending, literal);
}

/* The value when the sides of `order`, a less-than, compare as `sign` says. False if it depends on anything else. */
static bool value_for_order(const Graph *graph, NodeId id, const Node *order, int sign, unsigned depth, uint64_t *bits)
{
    const Node *node = graph_node(graph, id);
    bool forwards = node->arg[0] == order->arg[0] && node->arg[1] == order->arg[1];
    bool backwards = node->arg[0] == order->arg[1] && node->arg[1] == order->arg[0];
    if ((node->op == order->op || node->op == OP_EQ) && (forwards || backwards)) {
        *bits = node->op == OP_EQ ? sign == 0 : forwards ? sign < 0 : sign > 0;
        return true;
    }
    *bits = node->bits;
    if (op_arity(node->op) == 0 || node->op == OP_TABLE || depth == 0)
        return node->op == OP_CONST;
    uint64_t args[3] = {0};
    for (unsigned i = 0; i < op_arity(node->op); i++) {
        if (!value_for_order(graph, node->arg[i], order, sign, depth - 1, &args[i]))
            return false;
    }
    *bits = op_apply(node->op, node->width, graph_node(graph, node->arg[0])->width, args[0], args[1], args[2]);
    return true;
}

/* An inlined memcmp() says that a equals b by (a > b) - (a < b) == 0, or the like. */
static bool split_three_way(const Graph *graph, Value value, uint64_t bits, GArray *pending)
{
    const Node *order = graph_node(graph, value.node);
    for (unsigned depth = 0; depth == 0 || (order->op != OP_ULT && order->op != OP_SLT); depth++) {
        if (depth == THREE_WAY_DEPTH || op_arity(order->op) == 0)
            return false;
        order =
            graph_node(graph, order->arg[graph_node(graph, order->arg[0])->op == OP_CONST && op_arity(order->op) > 1]);
    }
    for (int sign = -1; sign <= 1; sign++) {
        uint64_t result;
        if (!value_for_order(graph, value.node, order, sign, THREE_WAY_DEPTH, &result) ||
            (result == bits) != (sign == 0))
            return false;
    }
    Value a = graph_value(graph, order->arg[0]), b = graph_value(graph, order->arg[1]);
    g_array_append_vals(pending, &(Literal){a.node ? a : b, a.node ? b : a}, 1);
    return true;
}

/* Pushes the parts of `value == bits` and returns true, or returns false if it has none. */
static bool split(const Graph *graph, Value value, uint64_t bits, GArray *pending)
{
    enum op op = value_op(graph, value);
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    if (split_three_way(graph, value, bits, pending))
        return true;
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

/* A node's own depth includes that of the addresses it was loaded from. Only those may depend on the input's length. */
static bool is_within_depth(const Graph *graph, NodeId id, unsigned depth, unsigned *visited)
{
    const Node *node = graph_node(graph, id);
    if (node->depth <= depth && !node->uses_length)
        return true;
    if (node->op == OP_PINNED)
        return is_within_depth(graph, node->arg[0], depth, visited);
    bool within = node->op != OP_LENGTH && depth > 0 && ++*visited <= MAX_PLAIN_NODES;
    for (unsigned i = 0; within && i < op_arity(node->op); i++)
        within = is_within_depth(graph, node->arg[i], depth - 1, visited);
    return within;
}

bool is_plain_input(const Graph *graph, Value value)
{
    return value_reads_bytes(graph, value) && is_within_depth(graph, value.node, value.width / 4u + 2, &(unsigned){0});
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
    return graph_node(graph, condition.node)->depth == UINT8_MAX ? DIFFICULTY_DEEP : DIFFICULTY_ORDINARY;
}

Node literal_bounds(const Graph *graph, const Literal *literal)
{
    const Node *left = graph_node(graph, literal->left.node), *right = graph_node(graph, literal->right.node);
    return (Node){.first = MIN(left->first, right->first),
                  .last = MAX(left->last, right->last),
                  .uses_length = left->uses_length | right->uses_length,
                  .depth = MAX(left->depth, right->depth)};
}

void literal_sides(const Graph *graph, const Literal *literal, Value sides[2])
{
    enum op op = value_op(graph, literal->left);
    sides[0] = literal->left;
    sides[1] = literal->right;
    if (!literal->right.node && (op == OP_ADD || op == OP_SUB || op == OP_XOR) &&
        value_reads_bytes(graph, value_arg(graph, literal->left, 1))) {
        sides[0] = value_arg(graph, literal->left, 0);
        sides[1] = value_arg(graph, literal->left, 1);
    }
}
