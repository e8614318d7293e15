/* A trace that also remembers which instructions made its expressions, and the machine at one branch. */
#pragma once

#include "engine/blockers/branch_side.h"

/* An instruction that ran, and made the nodes from the previous one's `end` up to its own. */
typedef struct {
    Place place, block;
    NodeId end;
} NodeOrigin;

typedef struct {
    Trace *trace;
    int index;          /* of the branch's event; -1 if the run did not reach it */
    GArray *origins;    /* of NodeOrigin, up to the branch */
    GHashTable *blocks; /* the first Place of a basic block -> GArray of its Places */
    GArray *recent;     /* of Place: the last blocks of the user's code, the branch's own last */
    char *registers;    /* at the branch, with the memory that they point to */
} RecordedTrace;

/* The tracer must have run before, so that the modules are known. NULL if the target cannot be started. */
RecordedTrace *recorded_trace_new(Tracer *tracer, GBytes *input, const Side *side, double deadline, GError **error);
void recorded_trace_free(RecordedTrace *recorded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedTrace, recorded_trace_free)
