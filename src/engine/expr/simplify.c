/* Rewrites that undo the widening and splitting that machine code does, so that conditions read as in the source. */
#include "engine/expr/expr_build.h"

enum { MAX_STEPS_FROM_A_FLAG = 6 };

static const Value none = {0};

static bool is_constant(Value value, uint64_t bits)
{
    return !value.node && value.bits == bits;
}

/* Whether the value is `op` of something and a constant. */
static bool has_constant(const Graph *g, Value value, enum op op)
{
    return value_op(g, value) == op && !value_arg(g, value, 1).node;
}

static Value keep(Graph *g, enum op op, unsigned width, Value a, Value b)
{
    return graph_add(g, op, width, a, b, none);
}

/* The bits that can be set, as far as a zero extension or a constant shows. */
static unsigned used_width(const Graph *g, Value value)
{
    if (!value.node)
        return value.bits ? 64u - (unsigned)__builtin_clzll(value.bits) : 1;
    return value_op(g, value) == OP_ZEXT ? value_arg(g, value, 0).width : value.width;
}

static Value low_bits(Graph *g, Value value, unsigned width)
{
    return expr_extract(g, value, 0, width);
}

static Value split_off(const Graph *g, Value value, enum op op, uint64_t *bits)
{
    if (!has_constant(g, value, op))
        return value;
    *bits = value_arg(g, value, 1).bits;
    return value_arg(g, value, 0);
}

static bool is_plain_bytes(const Graph *g, Value value)
{
    enum op op = value_op(g, value_arg(g, value, 0));
    return value_op(g, value) == OP_ZEXT && (op == OP_INPUT || op == OP_CONCAT);
}

/* high << k | low, where low has at most k bits: a rotation, or bytes put together. No width if it is neither. */
static Value join_shifted(Graph *g, Value high, Value low)
{
    unsigned width = high.width;
    if (value_op(g, low) != OP_ZEXT || !has_constant(g, high, OP_MUL))
        return none;
    Value narrow = value_arg(g, low, 0), whole = value_arg(g, narrow, 0);
    if (value_op(g, narrow) == OP_EXTRACT && whole.width == width &&
        value_arg(g, narrow, 1).bits + narrow.width == width &&
        value_same(high, expr_with_constant(g, OP_SHL, whole, narrow.width)))
        return keep(g, OP_ROTATE, width, whole, constant(narrow.width, 8));
    uint64_t factor = value_arg(g, high, 1).bits;
    unsigned shift = (unsigned)__builtin_ctzll(factor);
    if (factor >> shift != 1 || narrow.width > shift)
        return none;
    Value upper = value_arg(g, high, 0);
    upper = low_bits(g, upper, MIN(used_width(g, upper), width - shift));
    return expr_zext(g, expr_concat(g, upper, expr_zext(g, narrow, shift)), width);
}

/* join_shifted() for a sum or an OR, with either operand as the low part. In a sum, that must be plain bytes. */
static Value join_operands(Graph *g, enum op op, Value a, Value b)
{
    Value joined = none;
    for (unsigned i = 0; !joined.width && i < 2; i++) {
        Value high = i ? a : b, low = i ? b : a;
        if (op == OP_OR || (op == OP_ADD && is_plain_bytes(g, low)))
            joined = join_shifted(g, high, low);
    }
    return joined;
}

/* Constants move outwards, where addresses show their base, and like terms merge into a product. */
static Value simplify_sum(Graph *g, enum op op, Value a, Value b)
{
    uint64_t sign = op == OP_SUB ? UINT64_MAX : 1, a_offset = 0, b_offset = 0, a_factor = 1, b_factor = 1;
    Value x = split_off(g, a, OP_ADD, &a_offset), y = split_off(g, b, OP_ADD, &b_offset);
    if (!b.node) {
        Value offset = constant(a_offset + sign * b.bits, a.width);
        return offset.bits ? keep(g, OP_ADD, a.width, x, offset) : x;
    }
    if (!a.node && value_op(g, b) == OP_SUB && !value_arg(g, b, 0).node)
        return expr_with_constant(g, OP_ADD, value_arg(g, b, 1), a.bits - value_arg(g, b, 0).bits);
    if (a_offset || b_offset)
        return expr_with_constant(g, OP_ADD, expr_binary(g, op, x, y), a_offset + sign * b_offset);
    x = split_off(g, a, OP_MUL, &a_factor);
    y = split_off(g, b, OP_MUL, &b_factor);
    if (value_same(x, y))
        return expr_with_constant(g, OP_MUL, x, a_factor + sign * b_factor);
    Value joined = join_operands(g, op, a, b);
    if (joined.width)
        return joined;
    for (unsigned i = 0; op == OP_SUB && value_op(g, a) == OP_ADD && i < 2; i++) {
        if (value_same(value_arg(g, a, i), b))
            return value_arg(g, a, !i);
    }
    return keep(g, op, a.width, a, b);
}

static Value simplify_product(Graph *g, Value a, Value b)
{
    if (b.node)
        return keep(g, OP_MUL, a.width, a, b);
    uint64_t factor = 1;
    a = split_off(g, a, OP_MUL, &factor);
    b = constant(b.bits * factor, b.width);
    return b.bits == 0 ? b : b.bits == 1 ? a : keep(g, OP_MUL, a.width, a, b);
}

/* Whether these are different comparisons of the same two floats, of which at most one can hold. */
static bool exclude_each_other(const Graph *g, Value a, Value b)
{
    const Node *x = graph_node(g, a.node), *y = graph_node(g, b.node);
    bool same = x->arg[0] == y->arg[0] && x->arg[1] == y->arg[1],
         swapped = x->arg[0] == y->arg[1] && x->arg[1] == y->arg[0];
    return (x->op == OP_FLT || x->op == OP_FEQ) && (y->op == OP_FLT || y->op == OP_FEQ) &&
           (x->op == y->op ? x->op == OP_FLT && swapped : same || swapped);
}

/* Whole bytes, masked out of bytes put together, as in a byte swap. No width if it is anything else. */
static Value pick_bytes(Graph *g, Value a, uint64_t mask)
{
    unsigned lowest = (unsigned)__builtin_ctzll(mask), count = (unsigned)__builtin_popcountll(mask);
    Value joined = split_off(g, a, OP_MUL, &(uint64_t){0});
    joined = value_op(g, joined) == OP_ZEXT ? value_arg(g, joined, 0) : joined;
    if (value_op(g, joined) != OP_CONCAT || (lowest | count) % 8 || mask >> lowest != width_mask(count))
        return none;
    Value bytes = expr_extract(g, a, lowest, count);
    return value_op(g, bytes) == OP_EXTRACT ? none
                                            : expr_with_constant(g, OP_SHL, expr_zext(g, bytes, a.width), lowest);
}

static Value simplify_bitwise(Graph *g, enum op op, Value a, Value b)
{
    unsigned width = a.width;
    if (value_same(a, b))
        return op == OP_XOR ? constant(0, width) : a;
    if (is_constant(b, 0))
        return op == OP_AND ? b : a;
    if (is_constant(b, width_mask(width)))
        return op == OP_AND ? a : op == OP_OR ? b : expr_not(g, a);
    if (op == OP_AND && value_op(g, a) == OP_NOT && exclude_each_other(g, value_arg(g, a, 0), b))
        return b;
    if (!b.node && has_constant(g, a, op))
        return expr_binary(g, op, value_arg(g, a, 0), expr_binary(g, op, value_arg(g, a, 1), b));

    unsigned used = MAX(used_width(g, a), used_width(g, b));
    if (op == OP_AND)
        used = MIN(used_width(g, a), used_width(g, b));
    if (used < width)
        return expr_zext(g, expr_binary(g, op, low_bits(g, a, used), low_bits(g, b, used)), width);
    Value joined = join_operands(g, op, a, b);
    if (joined.width)
        return joined;
    Value picked = op == OP_AND && !b.node ? pick_bytes(g, a, b.bits) : none;
    if (picked.width)
        return picked;
    /* Masking with a widened truth value is a choice. */
    for (unsigned i = 0; op == OP_AND && i < 2; i++) {
        Value mask = i ? b : a;
        if (value_op(g, mask) == OP_SEXT && value_arg(g, mask, 0).width == 1)
            return expr_ite(g, value_arg(g, mask, 0), i ? a : b, constant(0, width));
    }
    return keep(g, op, width, a, b);
}

static Value simplify_shift(Graph *g, enum op op, Value a, Value count)
{
    unsigned width = a.width;
    if (count.node)
        return keep(g, op, width, a, count);
    if (count.bits >= width && op != OP_ASHR)
        return constant(0, width);
    unsigned by = (unsigned)MIN(count.bits, width - 1);
    if (op == OP_SHL)
        return expr_with_constant(g, OP_MUL, a, UINT64_C(1) << by);
    return expr_unary(g, op == OP_LSHR ? OP_ZEXT : OP_SEXT, width, expr_extract(g, a, by, width - by));
}

static bool commutes_with_extract(enum op op, unsigned lowest)
{
    return op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_NOT ||
           (lowest == 0 && (op == OP_ADD || op == OP_SUB || op == OP_MUL));
}

/* Whether taking part of the value reaches narrower values soon, so that pushing the extract down pays. */
static bool was_widened(const Graph *g, Value value, unsigned lowest, unsigned depth)
{
    enum op op = value_op(g, value);
    if (op == OP_CONST || op == OP_ZEXT || op == OP_SEXT || op == OP_CONCAT)
        return true;
    return depth > 0 && commutes_with_extract(op, lowest) &&
           was_widened(g, value_arg(g, value, 0), lowest, depth - 1) &&
           (op == OP_NOT || was_widened(g, value_arg(g, value, 1), lowest, depth - 1));
}

static Value extract_from_concat(Graph *g, Value high, Value low, unsigned lowest, unsigned width)
{
    if (lowest >= low.width)
        return expr_extract(g, high, lowest - low.width, width);
    if (lowest + width <= low.width)
        return expr_extract(g, low, lowest, width);
    return expr_concat(g, low_bits(g, high, lowest + width - low.width),
                       expr_extract(g, low, lowest, low.width - lowest));
}

static Value simplify_extract(Graph *g, Value a, unsigned lowest, unsigned width)
{
    if (width == a.width)
        return a;
    enum op op = value_op(g, a);
    Value x = value_arg(g, a, 0), y = value_arg(g, a, 1);
    if (op == OP_EXTRACT)
        return expr_extract(g, x, lowest + (unsigned)y.bits, width);
    if (op == OP_CONCAT)
        return extract_from_concat(g, x, y, lowest, width);
    if (op == OP_ZEXT && lowest >= x.width)
        return constant(0, width);
    if (op == OP_ZEXT || op == OP_SEXT) {
        lowest = MIN(lowest, x.width - 1u);
        return expr_unary(g, op, width, expr_extract(g, x, lowest, MIN(width, x.width - lowest)));
    }
    /* Architectures without a conditional set test for zero by the top bit of a count of zeros. */
    if (op == OP_CLZ && UINT64_C(1) << lowest == x.width)
        return expr_zext(g, expr_with_constant(g, OP_EQ, x, 0), width);
    if (has_constant(g, a, OP_MUL)) {
        unsigned zeros = (unsigned)__builtin_ctzll(y.bits);
        if (lowest + width <= zeros)
            return constant(0, width);
        if (y.bits >> zeros == 1 && lowest >= zeros)
            return expr_extract(g, x, lowest - zeros, width);
    }
    if (was_widened(g, a, lowest, 4)) {
        x = expr_extract(g, x, lowest, width);
        return op == OP_NOT ? expr_not(g, x) : expr_binary(g, op, x, expr_extract(g, y, lowest, width));
    }
    return keep(g, OP_EXTRACT, width, a, constant(lowest, 8));
}

static Value simplify_concat(Graph *g, unsigned width, Value high, Value low)
{
    if (is_constant(high, 0))
        return expr_zext(g, low, width);
    if (value_op(g, high) == OP_EXTRACT && value_op(g, low) == OP_EXTRACT &&
        value_same(value_arg(g, high, 0), value_arg(g, low, 0)) &&
        value_arg(g, high, 1).bits == value_arg(g, low, 1).bits + low.width)
        return expr_extract(g, value_arg(g, low, 0), (unsigned)value_arg(g, low, 1).bits, width);
    return keep(g, OP_CONCAT, width, high, low);
}

/* Folds a comparison whose constant is out of the operand's range, and notes it for the tracer if a longer number or
 * code could reach the constant. That is not so for EOF, or a test for overflow. */
static Value fold_unreachable(Graph *g, enum op op, Value a, Value b)
{
    uint64_t bits = (a.node ? b : a).bits;
    if ((op == OP_EQ ? bits != width_mask(a.width) : bits < sign_bit(a.width)) &&
        value_reads_bytes(g, a.node ? a : b) && !value_is_tentative(g, a.node ? a : b))
        g->unreachable = (Unreachable){op, a, b};
    return constant(op != OP_EQ && a.bits < b.bits, 1);
}

/* If the value is computed in a few steps from one bit and constants, returns that bit, and sets `outcomes` to the
 * value when the bit is 0 and 1. */
static Value deciding_bit(const Graph *g, Value value, unsigned steps, uint64_t outcomes[2])
{
    if (value.width == 1) {
        outcomes[0] = 0;
        outcomes[1] = 1;
        return value;
    }
    enum op op = value_op(g, value);
    if (steps == 0 || op_arity(op) == 0 || op == OP_OPAQUE || op == OP_PINNED || op == OP_TABLE)
        return none;
    Value a = value_arg(g, value, 0), b = value_arg(g, value, 1), c = value_arg(g, value, 2);
    Value bit = (a.node && b.node) || c.node ? none : deciding_bit(g, a.node ? a : b, steps - 1, outcomes);
    for (unsigned i = 0; bit.node && i < 2; i++)
        outcomes[i] =
            op_apply(op, value.width, a.width, a.node ? outcomes[i] : a.bits, b.node ? outcomes[i] : b.bits, c.bits);
    return bit;
}

/* Compilers choose between two status codes by arithmetic on a flag. A test of the code is then a test of that flag. */
static Value keep_comparison(Graph *g, enum op op, Value a, Value b)
{
    uint64_t outcomes[2];
    Value bit = a.node && b.node ? none : deciding_bit(g, a.node ? a : b, MAX_STEPS_FROM_A_FLAG, outcomes);
    if (!bit.node)
        return keep(g, op, 1, a, b);
    bool holds[2];
    for (unsigned i = 0; i < 2; i++)
        holds[i] = op_apply(op, 1, a.width, a.node ? outcomes[i] : a.bits, b.node ? outcomes[i] : b.bits, 0);
    if (holds[0] != holds[1])
        return holds[1] ? bit : expr_not(g, bit);
    return op == OP_EQ && !holds[0] ? fold_unreachable(g, op, a, b) : keep(g, op, 1, a, b);
}

static Value equals_constant(Graph *g, Value a, Value b)
{
    enum op op = value_op(g, a);
    Value x = value_arg(g, a, 0), y = value_arg(g, a, 1);
    if (a.width == 1)
        return b.bits ? a : expr_not(g, a);
    if (op == OP_ZEXT || op == OP_SEXT) {
        Value narrow = constant(b.bits, x.width);
        bool fits = expr_unary(g, op, a.width, narrow).bits == b.bits;
        return fits ? expr_binary(g, OP_EQ, x, narrow) : fold_unreachable(g, OP_EQ, a, b);
    }
    if (op == OP_NOT)
        return expr_with_constant(g, OP_EQ, x, ~b.bits);
    if ((op == OP_ADD || op == OP_XOR) && !y.node)
        return expr_with_constant(g, OP_EQ, x, op == OP_ADD ? b.bits - y.bits : b.bits ^ y.bits);
    if ((op == OP_SUB || op == OP_XOR) && b.bits == 0)
        return expr_binary(g, OP_EQ, x, y);
    if (op == OP_MUL && !y.node && __builtin_popcountll(y.bits) == 1) {
        unsigned zeros = (unsigned)__builtin_ctzll(y.bits);
        return b.bits & (y.bits - 1) ? constant(0, 1)
                                     : expr_with_constant(g, OP_EQ, low_bits(g, x, a.width - zeros), b.bits >> zeros);
    }
    /* The result of a search: it equals a constant when each earlier place fails to match. */
    if (op == OP_ITE && !y.node)
        return expr_ite(g, x, constant(y.bits == b.bits, 1), expr_binary(g, OP_EQ, value_arg(g, a, 2), b));
    return keep_comparison(g, OP_EQ, a, b);
}

/*
 * Compilers test x % d == 0 as x * inverse(d) <= max / d, rotated if d is even. Gives the remainder's test back, or
 * a value with no width. With a remainder to subtract first, the bound may be one less.
 */
static Value as_divisibility(Graph *g, Value value, uint64_t bound)
{
    unsigned width = value.width;
    uint64_t mask = width_mask(width), offset = 0, factor = 0, rotation = width;
    Value x = split_off(g, split_off(g, split_off(g, value, OP_ROTATE, &rotation), OP_ADD, &offset), OP_MUL, &factor);
    if (width < 32 || factor >> (width - 8) == 0 || bound < 2 || bound > mask / 3)
        return none;
    for (uint64_t most = bound; most <= bound + 1; most++) {
        uint64_t divisor = mask / most, odd = divisor >> __builtin_ctzll(divisor);
        if (divisor < 3 || mask / divisor != most || odd << (width - rotation) != divisor ||
            (factor * odd & mask) >> width / 2)
            continue;
        Value dividend = expr_with_constant(g, OP_ADD, expr_with_constant(g, OP_MUL, x, factor * odd), offset * odd);
        Value divides = expr_with_constant(g, OP_EQ, expr_with_constant(g, OP_UREM, dividend, divisor), 0);
        if (most == bound)
            return divides;
        return expr_binary(g, OP_AND, divides, expr_not(g, expr_with_constant(g, OP_EQ, dividend, most * divisor)));
    }
    return none;
}

static Value simplify_comparison(Graph *g, enum op op, Value a, Value b)
{
    if (value_same(a, b))
        return constant(op == OP_EQ, 1);
    if (op == OP_EQ && !b.node)
        return equals_constant(g, a, b);
    uint64_t a_offset = 0, b_offset = 0;
    if (op == OP_EQ && value_same(split_off(g, a, OP_ADD, &a_offset), split_off(g, b, OP_ADD, &b_offset)))
        return constant(a_offset == b_offset, 1);
    if (op == OP_ULT && (is_constant(b, 0) || is_constant(a, width_mask(a.width))))
        return constant(0, 1);
    if (op == OP_ULT && is_constant(b, 1))
        return expr_with_constant(g, OP_EQ, a, 0);
    if (op == OP_ULT && is_constant(a, 0))
        return expr_not(g, expr_with_constant(g, OP_EQ, b, 0));

    if (op == OP_ULT && !(a.node && b.node)) {
        Value divides = a.node ? as_divisibility(g, a, b.bits - 1) : as_divisibility(g, b, a.bits);
        if (divides.width)
            return a.node ? divides : expr_not(g, divides);
    }

    unsigned a_used = used_width(g, a), b_used = used_width(g, b), used = MAX(a_used, b_used);
    if (used < a.width) {
        if ((!a.node && a_used > b_used) || (!b.node && b_used > a_used))
            return fold_unreachable(g, op, a, b);
        return expr_binary(g, op == OP_EQ ? OP_EQ : OP_ULT, low_bits(g, a, used), low_bits(g, b, used));
    }
    return keep_comparison(g, op, a, b);
}

/* An arm of an if-then-else, without an inner one on the same condition, as two opposite conditional moves leave. */
static Value given(Graph *g, Value condition, bool holds, Value arm)
{
    Value inner = value_op(g, arm) == OP_ZEXT ? value_arg(g, arm, 0) : arm;
    if (value_op(g, inner) != OP_ITE || !value_same(value_arg(g, inner, 0), condition))
        return arm;
    return expr_zext(g, value_arg(g, inner, holds ? 1 : 2), arm.width);
}

static Value simplify_ite(Graph *g, Value condition, Value then, Value otherwise)
{
    if (!condition.node)
        return condition.bits ? then : otherwise;
    if (value_op(g, condition) == OP_NOT)
        return expr_ite(g, value_arg(g, condition, 0), otherwise, then);
    then = given(g, condition, true, then);
    otherwise = given(g, condition, false, otherwise);
    if (value_same(then, otherwise))
        return then;
    /* libVEX's own count of zeros is undefined for zero, so it tests for that first. */
    if (value_op(g, otherwise) == OP_CLZ && is_constant(then, then.width) &&
        value_same(condition, expr_with_constant(g, OP_EQ, value_arg(g, otherwise, 0), 0)))
        return otherwise;
    if (then.width == 1 && !then.node)
        return then.bits ? expr_binary(g, OP_OR, condition, otherwise)
                         : expr_binary(g, OP_AND, expr_not(g, condition), otherwise);
    if (then.width == 1 && !otherwise.node)
        return otherwise.bits ? expr_binary(g, OP_OR, expr_not(g, condition), then)
                              : expr_binary(g, OP_AND, condition, then);
    unsigned used = MAX(used_width(g, then), used_width(g, otherwise));
    bool constants = graph_node(g, then.node)->choices && graph_node(g, otherwise.node)->choices;
    if (used < then.width && !constants)
        return expr_zext(g, expr_ite(g, condition, low_bits(g, then, used), low_bits(g, otherwise, used)), then.width);
    return graph_add(g, OP_ITE, then.width, condition, then, otherwise);
}

/* An operation on a choice of constants is a choice of constants. */
static Value apply_to_choices(Graph *g, enum op op, unsigned width, Value a, Value b)
{
    Value choice = a.node ? a : b, arms[2];
    for (unsigned i = 0; i < 2; i++) {
        Value arm = value_arg(g, choice, i + 1);
        arms[i] = expr_make(g, op, width, a.node ? arm : a, a.node ? b : arm, none);
    }
    return expr_ite(g, value_arg(g, choice, 0), arms[0], arms[1]);
}

static bool choose_alike(const Graph *g, Value a, Value b)
{
    const Node *x = graph_node(g, a.node), *y = graph_node(g, b.node);
    return x->choices && y->choices && x->arg[0] == y->arg[0];
}

static bool is_firm(const Graph *g, Value value)
{
    return value.node && !value_is_tentative(g, value);
}

static Value firm(const Graph *g, Value value)
{
    return is_firm(g, value) ? value : constant(value.bits, value.width);
}

Value expr_simplified(Graph *g, enum op op, unsigned width, Value a, Value b, Value c)
{
    if (g->has_tentative && b.node | c.node && (is_firm(g, a) || is_firm(g, b) || is_firm(g, c))) {
        a = firm(g, a);
        b = firm(g, b);
        c = firm(g, c);
    }
    if (op == OP_ITE)
        return simplify_ite(g, a, b, c);
    if (op == OP_FMA || op == OP_FCALL)
        return graph_add(g, op, width, a, b, c);
    if (op_commutes(op) && !a.node)
        return expr_simplified(g, op, width, b, a, c);
    if (!(a.node && b.node) && graph_node(g, a.node | b.node)->choices)
        return apply_to_choices(g, op, width, a, b);
    if (a.node && b.node && choose_alike(g, a, b))
        return expr_ite(g, value_arg(g, a, 0), expr_make(g, op, width, value_arg(g, a, 1), value_arg(g, b, 1), none),
                        expr_make(g, op, width, value_arg(g, a, 2), value_arg(g, b, 2), none));

    switch (op) {
    case OP_NOT:
        return value_op(g, a) == OP_NOT ? value_arg(g, a, 0) : keep(g, op, width, a, none);
    case OP_ZEXT:
    case OP_SEXT:
        if (width == a.width)
            return a;
        if (value_op(g, a) == op || value_op(g, a) == OP_ZEXT)
            return expr_unary(g, value_op(g, a), width, value_arg(g, a, 0));
        return keep(g, op, width, a, none);
    case OP_ADD:
    case OP_SUB:
        return simplify_sum(g, op, a, b);
    case OP_MUL:
        return simplify_product(g, a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return simplify_bitwise(g, op, a, b);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return simplify_shift(g, op, a, b);
    case OP_UDIV:
        if (!b.node && __builtin_popcountll(b.bits) == 1)
            return expr_with_constant(g, OP_LSHR, a, (unsigned)__builtin_ctzll(b.bits));
        return keep(g, op, width, a, b);
    case OP_EXTRACT:
        return simplify_extract(g, a, (unsigned)b.bits, width);
    case OP_CONCAT:
        return simplify_concat(g, width, a, b);
    case OP_EQ:
    case OP_ULT:
    case OP_SLT:
        return simplify_comparison(g, op, a, b);
    default:
        return keep(g, op, width, a, b);
    }
}
