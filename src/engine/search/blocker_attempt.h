/* One attempt at one blocker: a trace that reaches it goes in, and a trace that takes its other side comes out. */
#pragma once

#include "engine/blockers/branch_side.h"
#include "engine/search/loop/concolic_engine.h"

typedef struct {
    Trace *solved;      /* NULL on failure; the caller frees it */
    const char *method; /* that gave the solution */
    bool exhausted;     /* after a failure: more effort cannot help */
    char *reason;       /* after a failure */
} Outcome;

/* A solution was traced, and then confirmed by a native run. A new edge is worth a search of other paths. */
Outcome attempt_side(Engine *engine, const Trace *trace, unsigned index, const Side *side, enum effort effort,
                     bool is_new_edge);

/* The same for an input that an LLM proposed. Checks that it breaks are repaired; the reason says where it went. */
Outcome attempt_proposal(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *proposal);

/* The trace takes the side at the event. Repairs a changed copy of its input until that does too; else NULL. */
Trace *attempt_variant(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *variant,
                       double deadline);
