/* Partial evaluation: the part of a graph that changes with a few free bytes, as a straight-line program that is quick
 * to evaluate. */
#pragma once

#include "engine/expr/node_table.h"

/* In a set of free offsets, this stands for the input's length. */
#define SLICE_LENGTH UINT32_MAX

typedef uint32_t StepId;

typedef struct {
    uint8_t op, width, a_width;
    StepId arg[3];
    uint32_t first, last; /* bounds of the free variables that it reads, as indexes into Slice.free */
    const Table *table;
} Step;

typedef struct {
    const Graph *graph;
    const GArray *free; /* borrowed offsets; variable i is step i */
    GArray *steps;      /* of Step; arguments come first */
    GArray *values;     /* of uint64_t, one for each step; at first those of the traced run */
    GArray *computed;   /* of StepId: the steps that are neither variables nor constants */
    GArray *pins;       /* of NodeId: addresses met so far that move with the free bytes */
    NodeTable *step_of; /* by node: its step plus one */
    bool has_floats;
    bool outside_table; /* the last evaluation indexed past a table */
} Slice;

Slice *slice_new(const Graph *graph, const GArray *free_offsets);
void slice_free(Slice *slice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slice, slice_free)

/* Adds what computes the value. One that does not depend on the free bytes becomes a constant step. */
StepId slice_add(Slice *slice, Value value);

static inline const Step *slice_step(const Slice *slice, StepId id)
{
    return &g_array_index(slice->steps, Step, id);
}

/* The value of each step. Set the variables here, evaluate, then read any step. The array moves when a value is added.
 */
static inline uint64_t *slice_values(const Slice *slice)
{
    return &g_array_index(slice->values, uint64_t, 0);
}

/* Computes the given steps, which are in rising order; slice->computed lists all. */
void slice_evaluate(Slice *slice, const GArray *steps);

/* The computed steps that the given ones need, themselves included, in rising order. */
GArray *slice_steps_for(const Slice *slice, const StepId *roots, size_t count);
