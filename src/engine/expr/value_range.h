/* Interval analysis, with intervals that may wrap. It tells how much of a table an index can reach, and that many
 * conditions cannot hold. */
#pragma once

#include "engine/expr/expr_graph.h"

/* The values lowest, lowest + 1, ... lowest + span, which may wrap around. */
typedef struct {
    uint64_t lowest, span;
} Range;

/* The range of an operation's result, for any arguments in these ranges. */
Range range_apply(enum op op, unsigned width, unsigned a_width, const Range arguments[3]);
/* Drops values that are not in the other range too. False if none is left. */
bool range_narrow(Range *range, Range other, unsigned width);

/* The value's range for every input that meets the conditions given to range_assume(). */
Range range_of(const Graph *graph, Value value);

/* Notes what a condition that holds on the path says about the bounds of its operands. */
void range_assume(Graph *graph, Value condition);
