/* Inputs that should take a branch, from the cheapest method to the dearest. */
#pragma once

#include "engine/search/attempt.h"

/* Returns true to stop. */
typedef bool (*CandidateFunc)(GBytes *input, const char *method, void *data);

typedef struct {
    Engine *engine;
    const Trace *trace;
    unsigned index;
    Place destination;
    ByteRestrictions restrictions;
    enum effort effort;
    double deadline;
    bool is_repair;
    bool is_brief; /* with neither Z3 nor a second trace */
    CandidateFunc func;
    void *data;

    /* What was learnt. */
    unsigned offered;
    bool undecided; /* some query was neither answered nor shown to be impossible */
} Search;

/* Changes bytes, or the length. Returns whether `func` stopped it. */
bool candidates_offer(Search *search);
/* Only the stored side of a comparison, with no regard for the path. */
bool candidates_offer_stored(Search *search);
