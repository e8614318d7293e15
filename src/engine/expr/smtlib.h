/* A condition as SMT-LIB for reading: define-fun and assert commands over the input bytes b0, b1 and so on. */
#pragma once

#include "engine/expr/expr_graph.h"

/* NULL if the condition is long, or needs floats, tables, the input's length or another operation that bit vectors
 * lack. */
char *expr_smtlib(const Graph *graph, Value condition);
