/* Negates one branch of a trace: solves for inputs that should follow its path and then go the other way. */
#pragma once

#include "engine/search/loop/concolic_engine.h"

/* Gets an input that has not been run yet. Returns true to stop. */
typedef bool (*CandidateFunc)(GBytes *input, const char *method, void *data);

typedef struct {
    Engine *engine;
    const Trace *trace;
    unsigned index; /* of the branch's event */
    Place destination;
    PathIndex *path; /* if set, only the conditions that it has on the same bytes are kept */
    ByteRestrictions restrictions;
    Budget budget;
    bool is_repair; /* the branch is an earlier check that a candidate broke */
    bool is_brief;  /* neither Z3 nor a second trace may be used */
    CandidateFunc func;
    void *data;

    /* These are results. */
    unsigned offered; /* candidates */
    bool undecided;   /* some query was neither answered nor shown to be impossible */
} Negation;

/* Changes bytes, or the input's length, from the cheapest way to the dearest. Returns whether `func` stopped it. */
bool negation_solve(Negation *negation);
/* Changes only the stored side of a comparison, with no regard for the path constraint. */
bool negation_solve_stored(Negation *negation);
/* Keeps only these conditions, which are NodeIds, and no address. `func` has to move the bytes to where they belong. */
bool negation_solve_moving(Negation *negation, const GArray *conditions);
