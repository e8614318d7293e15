/* One try at one branch: a trace that reaches it goes in, a trace that takes its other side comes out. */
#pragma once

#include "common/base/json_helpers.h"
#include "engine/blockers/branch_side.h"
#include "engine/solver/methods/z3_solver.h"

#define TRACE_MAX_SECONDS 10.0

/* Each is about ten times the work of the one before. */
enum effort { EFFORT_QUICK, EFFORT_STEADY, EFFORT_FULL, EFFORTS };

typedef struct {
    Launcher *launcher;
    Tracer *tracer;
    double deadline;
    double smt_seconds;
    Z3Options smt;
    const json_object *request; /* for its templates; may be NULL */
    unsigned traced;
    double merging_resumes; /* when quick tries may merge diamonds again */
    /* Sees each candidate that missed its aim, since it may have gone somewhere new. */
    void (*on_miss)(const Trace *trace, void *data);
    void *on_miss_data;
} Engine;

/* Traces within the solver's deadline and the given time. NULL if the target cannot be started. */
Trace *engine_trace(Engine *engine, GBytes *input, double seconds, Place merge_towards, GError **error);

typedef struct {
    Trace *solved;      /* NULL on failure; the caller frees it */
    const char *method; /* that gave it */
    /* On failure. */
    bool exhausted; /* more effort cannot help */
    char *reason;
} Outcome;

/* The solution was replayed, and then confirmed on the processor itself. A new edge is worth a search of other paths.
 */
Outcome attempt_side(Engine *engine, const Trace *trace, unsigned index, const Side *side, enum effort effort,
                     bool is_new_edge);

/* The same for an input that a model proposed. Checks that it breaks are repaired; the reason says where it went. */
Outcome attempt_proposal(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *proposal);

/* The trace takes the side at the event. Repairs a changed copy of its input until that does too; else NULL. */
Trace *attempt_variant(Engine *engine, const Trace *trace, unsigned index, const Side *side, GBytes *variant,
                       double deadline);

/* loop_matches.c: if the event is a match in a loop that goes on after a mismatch, has the other passes match too. NULL
 * if it is not, or none could be made to. */
Trace *attempt_every_pass(Engine *engine, const Trace *trace, unsigned index);
