/*
 * The goal, which is the condition for one branch to go another way, with the path constraint that leads to that
 * branch.
 */
#pragma once

#include "engine/expr/literal.h"
#include "engine/expr/offsets.h"
#include "engine/solver/path_index.h"

/* The values that a byte may take. */
typedef struct {
    unsigned count;
    uint8_t members[256]; /* the present value first */
    bool allows[256];
} Domain;

/* The offsets that an enclosing attempt has set, and those that it would rather keep. Either may be NULL. */
typedef struct {
    const GArray *locked, *avoided;
} ByteRestrictions;

typedef struct {
    const Trace *trace;
    Graph *graph;
    unsigned index; /* of the branch's event; the earlier events are the path constraint */
    Value goal;
    GArray *literals; /* of the goal */
    GArray *needed;   /* the offsets that the goal reads */
    ByteRestrictions restrictions;
    bool moves_bytes;    /* to wherever their addresses lead in the answer, so no address has to stay */
    GArray *path;        /* of Literal: the conditions of the path that read several bytes */
    GHashTable *by_byte; /* offset -> GArray of Literal: the conditions that read only that byte */
    GHashTable *domains; /* offset -> Domain, once it was needed */
} Problem;

Problem *problem_new(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions);
/* The same with an empty path constraint, in a time that does not grow with the trace. */
Problem *problem_new_without_path(const Trace *trace, unsigned index, Place destination, ByteRestrictions restrictions);
/* The same with only the conditions that the index has on the bytes of the goal. */
Problem *problem_new_nearby(PathIndex *path, const Trace *trace, unsigned index, Place destination);
/* The same with only these conditions, which are NodeIds. */
Problem *problem_new_with(const GArray *conditions, const Trace *trace, unsigned index, Place destination,
                          ByteRestrictions restrictions);
void problem_free(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_free)

/*
 * Sets *tight to a problem with a stricter goal that is easier to meet, and returns false once `way` counts past them.
 * A number that must exceed a constant just does; a slot gets its value from one of the stores that could reach it.
 * That copy borrows all but its `literals`, which the caller frees.
 */
bool problem_tighten(const Problem *problem, unsigned way, Problem *tight);

/* What the path's conditions on this byte alone allow. Borrowed. */
const Domain *problem_domain(Problem *problem, uint32_t offset);
void domain_fill(Domain *domain, uint8_t present);
