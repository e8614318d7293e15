/* A formula as Z3's terms. Used only in Z3's helper. */
#pragma once

#include <z3.h>

#include "engine/solver/methods/methods.h"
#include "engine/solver/packed_formula.h"

/* Asserts the formula. Returns a term for each step, the free bytes first; free it with g_free(). */
Z3_ast *z3_encode(Z3_context z, Z3_solver solver, const PackedFormula *formula, enum encoding encoding);
