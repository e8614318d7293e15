/* Turns a condition on a table's entry back into one on its index, as a switch or a call of isdigit() had it. */
#pragma once

#include "engine/expr/literal.h"

/*
 * If the literal depends only on one value that indexes a table, sets *subject to it, and returns a sorted GArray of
 * uint64_t: its values for which the literal holds. Else, or if there is none, returns NULL.
 */
GArray *table_inverse(const Graph *graph, const Literal *literal, Value *subject);
