#include "expr/range.h"

enum { MAX_DEPTH = 6 };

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

static Range bounded_range(const Graph *graph, GHashTable *bounds, Value value, unsigned depth);

static Range structural_range(const Graph *graph, GHashTable *bounds, Value value, unsigned depth)
{
    enum op op = value_op(graph, value);
    unsigned width = value.width;
    if (depth == 0 || op_arity(op) == 0)
        return whole(width);
    Value x = value_arg(graph, value, 0), y = value_arg(graph, value, 1);
    if (op == OP_ITE)
        x = value_arg(graph, value, 2);
    Range a = bounded_range(graph, bounds, x, depth - 1), b = bounded_range(graph, bounds, y, depth - 1);
    switch (op) {
    case OP_PINNED:
        return a;
    case OP_ZEXT:
        return without_wrap(a, x.width);
    case OP_SEXT:
        return sign_extended(a, x.width, width);
    case OP_EXTRACT:
        a = without_wrap(a, x.width);
        return fitted(a.lowest >> y.bits, ((a.lowest + a.span) >> y.bits) - (a.lowest >> y.bits), width);
    case OP_ADD:
        return fitted(a.lowest + b.lowest, (unsigned __int128)a.span + b.span, width);
    case OP_SUB:
        return fitted(a.lowest - b.lowest - b.span, (unsigned __int128)a.span + b.span, width);
    case OP_MUL:
        return y.node ? whole(width) : fitted(a.lowest * y.bits, (unsigned __int128)a.span * y.bits, width);
    case OP_AND:
        return (Range){0, MIN(highest(a, width), highest(b, width))};
    case OP_OR:
    case OP_XOR:
        return whole(64u - (unsigned)__builtin_clzll(highest(a, width) | highest(b, width) | 1));
    case OP_UREM:
        return y.node || !y.bits ? whole(width) : (Range){0, y.bits - 1};
    case OP_CLZ:
    case OP_CTZ:
    case OP_POPCOUNT:
        return fitted(0, width, width);
    case OP_ITE:
        return either(a, b, width);
    default:
        return whole(width);
    }
}

static Range bounded_range(const Graph *graph, GHashTable *bounds, Value value, unsigned depth)
{
    if (!value.node)
        return (Range){value.bits, 0};
    Range range = structural_range(graph, bounds, value, depth);
    gpointer bound;
    if (bounds && g_hash_table_lookup_extended(bounds, GUINT_TO_POINTER(value.node), NULL, &bound) &&
        GPOINTER_TO_UINT(bound) < range.span)
        return (Range){0, GPOINTER_TO_UINT(bound)};
    return range;
}

Range range_of(const Graph *graph, Value value)
{
    return bounded_range(graph, graph->upper_bounds, value, MAX_DEPTH);
}

bool range_excludes(const Graph *graph, Value value, uint64_t bits)
{
    Range range = bounded_range(graph, NULL, value, MAX_DEPTH);
    return ((bits - range.lowest) & width_mask(value.width)) > range.span;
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
    uint64_t bound = limit.bits - !negated;
    gpointer key = GUINT_TO_POINTER(small.node), known;
    if (!g_hash_table_lookup_extended(graph->upper_bounds, key, NULL, &known) || bound < GPOINTER_TO_UINT(known))
        g_hash_table_insert(graph->upper_bounds, key, GUINT_TO_POINTER(bound));
}
