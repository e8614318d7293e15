/* Conditions as people read them. */
#pragma once

#include "engine/expr/expr_graph.h"

/* One line, such as "le32(input[2..5]) == 0x20190a17". A large part reads "f(input[0..13])". */
char *expr_text(const Graph *graph, Value condition);
