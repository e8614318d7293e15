/* A condition as a conjunction of literals: simple statements that must all hold. */
#pragma once

#include "engine/expr/expr_graph.h"

/* left == right. A statement that is no equation has a one-bit left and a constant right. */
typedef struct {
    Value left, right;
} Literal;

/* Appends to a GArray of Literal what it takes for the one-bit condition to be true. */
void literals_append(const Graph *graph, Value condition, GArray *literals);
GArray *literals_of(const Graph *graph, Value condition);

static inline bool literal_holds(const Literal *literal)
{
    return literal->left.bits == literal->right.bits;
}

static inline bool literal_is_equation(const Literal *literal)
{
    return literal->left.width > 1;
}

/* The two things that an equation compares. Against a constant, they may be the terms of a sum. */
void literal_sides(const Graph *graph, const Literal *literal, Value sides[2]);
/* The bounds of the offsets that either side reads. */
Node literal_bounds(const Graph *graph, const Literal *literal);

/* What a fuzzer and a solver can make of a condition. */
enum difficulty {
    DIFFICULTY_ORDINARY,
    DIFFICULTY_TRIVIAL, /* only that two things differ */
    DIFFICULTY_STORED,  /* equations that each have input bytes, as they are, on one side */
    DIFFICULTY_DEEP,    /* the result of a very long computation */
};

enum difficulty literals_difficulty(const Graph *graph, Value condition);

/* Whether the value is input bytes put together, with at most a little arithmetic, wherever they were found. */
bool is_plain_input(const Graph *graph, Value value);

/* How many bits the condition's equations fix: about what a fuzzer would have to guess. */
unsigned literals_equated_bits(const Graph *graph, Value condition);
