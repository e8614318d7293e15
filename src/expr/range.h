/* Bounds on a value, which tell how much of a table an index can reach. */
#pragma once

#include "expr/graph.h"

/* The values lowest, lowest + 1, ... lowest + span, which may wrap around. */
typedef struct {
    uint64_t lowest, span;
} Range;

/* Holds for every input that meets the conditions given to range_assume(). */
Range range_of(const Graph *graph, Value value);

/* Notes what a condition that holds on the path says about the bounds of its operands. */
void range_assume(Graph *graph, Value condition);
/* Whether no input at all, on any path, gives the expression that value. False in doubt. */
bool range_excludes(const Graph *graph, Value value, uint64_t bits);
