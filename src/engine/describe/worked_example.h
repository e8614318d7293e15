/* A solve as a worked example, for a template. */
#pragma once

#include "engine/expr/expr_graph.h"

/* SMT-LIB for the condition; where that is too long, for the last of the bytes by which the solution meets it. */
char *example_of_condition(const Graph *graph, Value condition, GBytes *solution);
