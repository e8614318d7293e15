/* What the concolic execution of one target needs: its tracer, the job's deadline and the solver's settings. */
#pragma once

#include "common/base/json_helpers.h"
#include "engine/process/replay.h"
#include "engine/solver/methods/z3_solver.h"
#include "engine/trace/trace.h"

typedef struct {
    Launcher *launcher;
    Tracer *tracer;
    double deadline;
    Z3Options z3;
    const json_object *request;    /* the job, for its templates; may be NULL */
    uint64_t patience;             /* of TraceOptions, for every trace */
    GHashTable *methods, *tactics; /* their counters */
    GHashTable *verdicts;          /* the cache */
    GHashTable *blind_spots;       /* of all traces; may be NULL */
    const char *tactic;            /* the name of the one that runs, or ran last */
    unsigned traced;
    double merging_resumes; /* when quick attempts may merge paths again */
    /* Sees each candidate that missed its branch, since it may have gone somewhere new. */
    void (*on_miss)(const Trace *trace, void *data);
    void *on_miss_data;
    /* Sees each input that crashed, or that may hang. `is_bypassed` says that it got past a guard that it fails. */
    void (*on_failed_run)(GBytes *input, Replay how, bool is_bypassed, void *data);
    void *on_failed_run_data;
} Engine;

/*
 * Every run of the target tells here how it ended; engine_trace() and engine_replay() do so themselves. A crash is
 * reported at once. A run that met a limit may only have been slow, so it is first tried natively for a moment.
 */
void engine_note_ending(const Engine *engine, GBytes *input, Replay how);
/* Runs the input natively. */
Replay engine_replay(const Engine *engine, GBytes *input, double deadline);

/* Traces within the engine's deadline and the given time. NULL if the target cannot be started. */
Trace *engine_trace(Engine *engine, GBytes *input, double seconds, Place merge_towards, GError **error);
/* Traces a changed copy of the original's input, in a time that suits the original. */
Trace *engine_trace_like(Engine *engine, GBytes *input, const Trace *original);
/* How long a run of an input like the trace's may take. */
double replay_seconds(const Trace *original);

/* Credits new edges to the method, if a solving method of that name was ever tried, and to the latest tactic. */
void engine_credit(Engine *engine, const char *method, unsigned edges);

/* A budget that starts now, for an attempt on the trace's input. */
Budget engine_budget(const Engine *engine, enum effort effort, const Trace *trace);
