/* A query as Z3's terms. Used only in the child that runs Z3. */
#pragma once

#include <z3.h>

#include "engine/solver/methods/methods.h"

/* Asserts the query. Returns a term for each step, the free bytes first; free it with g_free(). */
Z3_ast *z3_encode(Z3_context z, Z3_solver solver, const Query *query, enum encoding encoding);
