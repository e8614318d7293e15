#include "engine/expr/value_range.h"

enum { MAX_DEPTH = 6, MAX_ASSUMED_DEPTH = 3 };

static Range whole(unsigned width)
{
    return (Range){0, width_mask(width)};
}

static uint64_t highest(Range range, unsigned width)
{
    return range.span > width_mask(width) - range.lowest ? width_mask(width) : range.lowest + range.span;
}

static Range without_wrap(Range range, unsigned width)
{
    return range.span > width_mask(width) - range.lowest ? whole(width) : range;
}

static Range fitted(uint64_t lowest, unsigned __int128 span, unsigned width)
{
    return span >= width_mask(width) ? whole(width) : (Range){lowest & width_mask(width), (uint64_t)span};
}

static Range sign_extended(Range range, unsigned from, unsigned to)
{
    Range shifted = without_wrap((Range){range.lowest ^ sign_bit(from), range.span}, from);
    return fitted(shifted.lowest - sign_bit(from), shifted.span, to);
}

static Range either(Range a, Range b, unsigned width)
{
    uint64_t lowest = MIN(without_wrap(a, width).lowest, without_wrap(b, width).lowest);
    return (Range){lowest, MAX(highest(a, width), highest(b, width)) - lowest};
}

static Range less_than(Range a, Range b, unsigned width)
{
    bool always = highest(a, width) < without_wrap(b, width).lowest;
    return (Range){always, !always && without_wrap(a, width).lowest < highest(b, width)};
}

static Range concatenated(Range high, Range low, unsigned high_width, unsigned low_width)
{
    high = without_wrap(high, high_width);
    low = without_wrap(low, low_width);
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): both widths together are at most 64
    return (Range){high.lowest << low_width | low.lowest, (high.span << low_width) + low.span};
}

bool range_narrow(Range *range, Range other, unsigned width)
{
    uint64_t mask = width_mask(width), start = (other.lowest - range->lowest) & mask;
    bool wraps = other.span > mask - start, starts_within = start <= range->span;
    if (starts_within && wraps)
        *range = other.span < range->span ? other : *range;
    else if (starts_within)
        *range = (Range){other.lowest, MIN(other.span, range->span - start)};
    else if (wraps)
        range->span = MIN(range->span, (start + other.span) & mask);
    return starts_within || wraps;
}

Range range_apply(enum op op, unsigned width, unsigned a_width, const Range arguments[3])
{
    Range a = arguments[0], b = arguments[1], c = arguments[2];
    switch (op) {
    case OP_PINNED:
    case OP_OPAQUE:
        return a;
    case OP_NOT:
        return fitted(~(a.lowest + a.span), a.span, width);
    case OP_ZEXT:
        return without_wrap(a, a_width);
    case OP_SEXT:
        return sign_extended(a, a_width, width);
    case OP_EXTRACT:
        a = without_wrap(a, a_width);
        return fitted(a.lowest >> b.lowest, ((a.lowest + a.span) >> b.lowest) - (a.lowest >> b.lowest), width);
    case OP_CONCAT:
        return concatenated(a, b, a_width, width - a_width);
    case OP_ADD:
        return fitted(a.lowest + b.lowest, (unsigned __int128)a.span + b.span, width);
    case OP_SUB:
        return fitted(a.lowest - b.lowest - b.span, (unsigned __int128)a.span + b.span, width);
    case OP_MUL:
        return b.span ? whole(width) : fitted(a.lowest * b.lowest, (unsigned __int128)a.span * b.lowest, width);
    case OP_AND:
        return width == 1 && !a.span && !b.span ? (Range){a.lowest & b.lowest, 0}
                                                : (Range){0, MIN(highest(a, width), highest(b, width))};
    case OP_OR:
    case OP_XOR: {
        uint64_t bits = highest(a, width) | highest(b, width);
        uint64_t lowest = op == OP_OR ? MAX(without_wrap(a, width).lowest, without_wrap(b, width).lowest) : 0;
        return (Range){lowest, (bits ? width_mask(64u - (unsigned)__builtin_clzll(bits)) : 0) - lowest};
    }
    case OP_UREM:
        return b.span || !b.lowest ? whole(width) : (Range){0, b.lowest - 1};
    case OP_CLZ:
    case OP_CTZ:
    case OP_POPCOUNT:
        return fitted(0, width, width);
    case OP_EQ:
        return !a.span && !b.span ? (Range){a.lowest == b.lowest, 0} : (Range){0, range_narrow(&a, b, a_width)};
    case OP_SLT:
        a.lowest ^= sign_bit(a_width);
        b.lowest ^= sign_bit(a_width);
        return less_than(a, b, a_width);
    case OP_ULT:
        return less_than(a, b, a_width);
    case OP_ITE:
        return a.span ? either(b, c, width) : a.lowest ? b : c;
    default:
        return whole(width);
    }
}

static Range bounded_range(const Graph *graph, Value value, unsigned depth);

static Range structural_range(const Graph *graph, Value value, unsigned depth)
{
    enum op op = value_op(graph, value);
    if (depth == 0 || op_arity(op) == 0)
        return whole(value.width);
    /* This runs at each look-up of a trace, so a choice's condition is not examined. */
    Range arguments[3] = {whole(1)};
    for (unsigned i = op == OP_ITE; i < op_arity(op); i++)
        arguments[i] = bounded_range(graph, value_arg(graph, value, i), depth - 1);
    return range_apply(op, value.width, value_arg(graph, value, 0).width, arguments);
}

static Range bounded_range(const Graph *graph, Value value, unsigned depth)
{
    if (!value.node)
        return (Range){value.bits, 0};
    Range range = structural_range(graph, value, depth);
    const Range *assumed = g_hash_table_lookup(graph->assumed_ranges, GUINT_TO_POINTER(value.node));
    if (assumed)
        range_narrow(&range, *assumed, value.width);
    return range;
}

Range range_of(const Graph *graph, Value value)
{
    return bounded_range(graph, value, MAX_DEPTH);
}

/* What the first operand must be for the value to lie in the range. False if nothing follows. */
static bool operand_range(const Graph *graph, Value value, Range range, Range *operand)
{
    Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
    uint64_t mask = width_mask(value.width);
    switch (value_op(graph, value)) {
    case OP_ZEXT:
        *operand = whole(a.width);
        return range_narrow(operand, range, value.width) && operand->lowest <= width_mask(a.width);
    case OP_ADD:
        *operand = (Range){(range.lowest - b.bits) & mask, range.span};
        return !b.node;
    case OP_SUB:
        *operand = (Range){(range.lowest + b.bits) & mask, range.span};
        return !b.node;
    case OP_EXTRACT: {
        /* The low bits tell the whole if it has no more values than they do. */
        Range full = bounded_range(graph, a, MAX_ASSUMED_DEPTH);
        uint64_t start = (range.lowest - full.lowest) & mask;
        *operand = (Range){(full.lowest + start) & width_mask(a.width), range.span};
        return b.bits == 0 && full.span <= mask && range.span <= mask - start;
    }
    default:
        return false;
    }
}

/* A compiler checks a switch's value in one width and indexes its table in another, so the operands are bounded too. */
static void assume_within(Graph *graph, Value value, Range range)
{
    for (unsigned depth = 0; depth <= MAX_ASSUMED_DEPTH; depth++, value = value_arg(graph, value, 0)) {
        Range *known = g_hash_table_lookup(graph->assumed_ranges, GUINT_TO_POINTER(value.node));
        if (known)
            range_narrow(known, range, value.width);
        else
            g_hash_table_insert(graph->assumed_ranges, GUINT_TO_POINTER(value.node), g_memdup2(&range, sizeof range));
        if (!operand_range(graph, value, range, &range))
            return;
    }
}

void range_assume(Graph *graph, Value condition)
{
    bool negated = value_op(graph, condition) == OP_NOT;
    if (negated)
        condition = value_arg(graph, condition, 0);
    if (value_op(graph, condition) != OP_ULT)
        return;
    Value small = value_arg(graph, condition, negated), limit = value_arg(graph, condition, !negated);
    if (limit.node || limit.bits > UINT16_MAX || !value_reads_bytes(graph, small))
        return;
    assume_within(graph, small, (Range){0, limit.bits - !negated});
}
