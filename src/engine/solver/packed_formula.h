/* A query as one block of memory without pointers, to send to Z3's helper or to look up in the cache of verdicts. */
#pragma once

#include "engine/solver/query.h"

typedef struct {
    uint8_t op, width, a_width, unused;
    StepId arg[3];
    uint64_t bits; /* a constant; the present value of a variable; or where a table starts */
} FormulaStep;

typedef struct {
    uint64_t size;
    uint32_t variables, steps, checks, has_floats;
    FormulaStep step[]; /* the variables first; the parts that the functions below return come after the steps */
} PackedFormula;

/* Free it with g_free(). */
PackedFormula *formula_pack(const Query *query);

const Check *formula_checks(const PackedFormula *formula);
/* For each of the 256 values, whether the variable may take it. */
const bool *formula_domain(const PackedFormula *formula, unsigned variable);
const Table *formula_table(const PackedFormula *formula, const FormulaStep *step);
uint32_t formula_input_offset(const PackedFormula *formula, unsigned variable);

/* The same for two formulas that differ only in where their bytes lie in the input. */
char *formula_digest(const PackedFormula *formula);
