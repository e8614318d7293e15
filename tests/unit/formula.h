/* Random expressions, each with the values that plain arithmetic gives it on a few inputs. */
#pragma once

#include "engine/expr/expr_build.h"
#include "engine/expr/expr_slice.h"
#include "engine/expr/offsets.h"
#include "engine/trace/trace.h"

enum { FORMULA_SAMPLES = 16, FORMULA_MAX_BYTES = 24 };

typedef struct {
    Value value;                        /* as engine/expr/expr_build.h simplified it */
    uint64_t expected[FORMULA_SAMPLES]; /* by op_apply() alone */
} Term;

typedef struct {
    GRand *random;
    unsigned size;
    uint8_t inputs[FORMULA_SAMPLES][FORMULA_MAX_BYTES]; /* the first is the traced one */
    GArray *offsets;                                    /* of every byte */
    Trace *trace;
    Graph *graph; /* the trace's */
    GPtrArray *terms;
    bool floats; /* whether random terms may use them */
} Formula;

Formula *formula_new(uint32_t seed, unsigned size);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

/* The formula owns its terms. Unused arguments are NULL. */
const Term *term_make(Formula *formula, enum op op, unsigned width, const Term *a, const Term *b, const Term *c);
const Term *term_constant(Formula *formula, uint64_t bits, unsigned width);
const Term *term_byte(Formula *formula, unsigned offset);
const Term *term_unary(Formula *formula, enum op op, unsigned width, const Term *a);
const Term *term_binary(Formula *formula, enum op op, const Term *a, const Term *b);
const Term *term_with_constant(Formula *formula, enum op op, const Term *a, uint64_t bits);
/* Rich in the shapes that compilers emit and that the simplifier rewrites. */
const Term *term_random(Formula *formula, unsigned width, unsigned depth);

/* Often at an edge: small, near a power of two, or a special float. */
uint64_t random_number(GRand *random, unsigned width);

static inline unsigned random_below(GRand *random, unsigned limit)
{
    return (unsigned)g_rand_int_range(random, 0, (int)limit);
}

/* `-m thorough` tries many more seeds. */
static inline unsigned rounds(unsigned usual)
{
    return g_test_thorough() ? 40 * usual : usual;
}

GArray *offsets_below(unsigned size);
/* The little-endian number that starts at that byte of the input. */
Value input_number(Graph *graph, const uint8_t *input, unsigned first, unsigned width);
/* Evaluates with the free bytes taken from the input. */
const uint64_t *slice_run(Slice *slice, const uint8_t *input);
