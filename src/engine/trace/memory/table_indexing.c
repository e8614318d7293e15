#include "engine/trace/memory/table_indexing.h"

#include "engine/expr/expr_build.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/offsets.h"

enum {
    MAX_STRIDE = 256,
    MAX_STEPS_FROM_REMAINDER = 4,
    SMALL_SPAN = 256, /* needs no better estimate */
    MAX_SAMPLED_SPAN = 1 << 14,
    MAX_SAMPLED_NODES = 2048,
    SAMPLES = 64,
    MAX_SAMPLINGS = 3,
};

/* The low bits that a mask has cleared, as when one instruction both scales and bounds an index. */
static unsigned masked_low_bits(const Graph *graph, Value value)
{
    if (value_op(graph, value) == OP_ZEXT)
        value = value_arg(graph, value, 0);
    Value mask = value_arg(graph, value, 1);
    return value_op(graph, value) == OP_AND && !mask.node && mask.bits ? (unsigned)__builtin_ctzll(mask.bits) : 0;
}

Indexing indexing_of(Graph *graph, Value address)
{
    Indexing indexing = {address, 0, 1};
    for (;;) {
        enum op op = value_op(graph, indexing.index);
        Value operand = value_arg(graph, indexing.index, 1);
        if (op == OP_ADD && !operand.node)
            indexing.base += operand.bits * indexing.stride;
        else if (op == OP_MUL && !operand.node && operand.bits <= MAX_STRIDE / indexing.stride)
            indexing.stride *= operand.bits;
        else
            break;
        indexing.index = value_arg(graph, indexing.index, 0);
    }
    unsigned scale = masked_low_bits(graph, indexing.index);
    if (scale > 0 && UINT64_C(1) << scale <= MAX_STRIDE / indexing.stride) {
        indexing.index = expr_with_constant(graph, OP_LSHR, indexing.index, scale);
        indexing.stride <<= scale;
    }
    return indexing;
}

/* x - x / d * d, in any of its forms, is a sum of two terms that read the same bytes. */
static bool may_be_remainder(const Graph *graph, Value value)
{
    for (unsigned step = 0; step <= MAX_STEPS_FROM_REMAINDER; step++) {
        enum op op = value_op(graph, value);
        Value a = value_arg(graph, value, 0), b = value_arg(graph, value, 1);
        const Node *x = graph_node(graph, a.node), *y = graph_node(graph, b.node);
        if (op == OP_SREM || op_arity(op) == 0 || op == OP_TABLE)
            return op == OP_SREM;
        if (b.node)
            return (op == OP_SUB || op == OP_ADD) && x->first == y->first && x->last == y->last;
        value = a;
    }
    return false;
}

/* False if the index goes too far. */
static bool sample_range(const Graph *graph, Value index, Range *range)
{
    g_autoptr(GArray) offsets = offsets_read_soon(graph, &index.node, 1, MAX_SAMPLED_NODES);
    if (!offsets)
        return false;
    g_autoptr(Slice) slice = slice_new(graph, offsets);
    StepId result = slice_add(slice, index);
    uint64_t *values = slice_values(slice), random = 1;
    int64_t lowest = 0, highest = 0; /* relative to the present value */
    for (unsigned sample = 0; sample < SAMPLES; sample++) {
        for (unsigned i = 0; i < offsets->len; i++) {
            random = random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
            values[i] = random >> 56;
        }
        slice_evaluate(slice, slice->computed);
        int64_t distance = as_signed((values[result] - index.bits) & width_mask(index.width), index.width);
        if (distance <= -MAX_SAMPLED_SPAN || distance >= MAX_SAMPLED_SPAN)
            return false;
        lowest = MIN(lowest, distance);
        highest = MAX(highest, distance);
    }
    /* The samples seldom include the ends of a long table. */
    int64_t margin = (highest - lowest) / 8;
    *range = (Range){(index.bits + (uint64_t)(lowest - margin)) & width_mask(index.width),
                     (uint64_t)(highest - lowest + 2 * margin)};
    return true;
}

Range index_range(const Graph *graph, Value index, SampledRange *sampled)
{
    Range range = range_of(graph, index);
    if (range.span < SMALL_SPAN || !may_be_remainder(graph, index))
        return range;
    if (sampled->range.span > 0 && index_position(index, sampled->range) <= sampled->range.span)
        return sampled->range;
    if (sampled->samplings == MAX_SAMPLINGS)
        return range;
    sampled->samplings++;
    return sample_range(graph, index, &sampled->range) ? sampled->range : range;
}
