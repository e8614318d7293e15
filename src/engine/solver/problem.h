/* One condition to make true at one point of a trace, and the input bytes worth changing for it. */
#pragma once

#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"
#include "engine/trace/trace.h"

/* The values that a byte may take. */
typedef struct {
    unsigned count;
    uint8_t members[256]; /* the present value first */
    bool allows[256];
} Domain;

/* Bytes that an enclosing attempt has set, and bytes that it would rather keep. Either may be NULL. */
typedef struct {
    const GArray *locked, *avoided;
} ByteRestrictions;

typedef struct {
    const Trace *trace;
    Graph *graph;
    unsigned index; /* of the event; those before it are the path */
    Value goal;
    GArray *literals; /* of the goal */
    GArray *needed;   /* the offsets that it reads */
    ByteRestrictions restrictions;
    GArray *path;        /* of Literal: the conditions on several bytes */
    GHashTable *by_byte; /* offset -> GArray of Literal: those on one */
    GHashTable *domains;
} Problem;

Problem *problem_new(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions);
/* In a time that does not grow with the path. */
Problem *problem_new_without_path(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions);
void problem_add_path(Problem *problem);
void problem_free(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_free)

/* If the goal is that a number in the input exceeds a constant, makes it that the number just does. Else false. */
bool problem_tighten(Problem *problem);

/* What the path's conditions on this byte alone allow. Borrowed. */
const Domain *problem_domain(Problem *problem, uint32_t offset);
void domain_fill(Domain *domain, uint8_t present);

/* An equation that a change of input is sure to break, such as a checksum that the path has passed. */
bool literal_is_guard(const Graph *graph, const Literal *literal);
/* The two things that an equation compares. Against a constant, they may be the terms of a sum. */
void literal_sides(const Graph *graph, const Literal *literal, Value sides[2]);
/* The bounds of the offsets that either side reads. */
Node literal_bounds(const Graph *graph, const Literal *literal);

/* byte_windows.c: sets of offsets to free, in a GPtrArray of GArrays, the most promising first. */

/* The stored side of a comparison with something computed, if the goal is one. */
GPtrArray *problem_stored_sides(Problem *problem);
/* More and more of the bytes that the goal reads, then also those of the guards on them. */
GPtrArray *problem_windows(Problem *problem, unsigned most_bytes);
