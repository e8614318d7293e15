/* An input-dependent address as an index into a table, and how far that index can reach. */
#pragma once

#include "engine/expr/value_range.h"

/* address = base + index * stride */
typedef struct {
    Value index;
    uint64_t base, stride;
} Indexing;

/* What one instruction's index was seen to reach. It starts as zeros. */
typedef struct {
    Range range;
    uint8_t samplings;
} SampledRange;

Indexing indexing_of(Graph *graph, Value address);

/* The values that the index can have. For a remainder, which compilers turn into products that intervals cannot bound,
 * this is an estimate from random inputs, kept in `sampled`. */
Range index_range(const Graph *graph, Value index, SampledRange *sampled);

/* How many values of the range lie below the present one; more than its span if that is outside. */
static inline uint64_t index_position(Value index, Range range)
{
    return (index.bits - range.lowest) & width_mask(index.width);
}
