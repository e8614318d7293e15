/* Shadow memory: for each byte of a register or of memory, which byte of which expression it holds. */
#pragma once

#include "engine/expr/expr_graph.h"

typedef uint32_t Shadow; /* node << 3 | byte; 0 if concrete */

/* The little-endian value of `size` bytes, whose concrete content is `bits`. */
Value shadow_read(Graph *graph, const Shadow *shadow, uint64_t bits, unsigned size);

/* As shadow_write(), but bytes that a widening or a join shows to be constant stay concrete. */
void shadow_write_sparsely(const Graph *graph, Shadow *shadow, Value value);

static inline void shadow_write(Shadow *shadow, Value value)
{
    for (unsigned i = 0; i < value.width / 8u; i++)
        shadow[i] = value.node ? value.node << 3 | i : 0;
}
