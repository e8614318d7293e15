/* The one loop that runs candidates. Where one now fails an earlier check, it repairs that check and runs it again. */
#pragma once

#include "engine/blockers/branch_side.h"
#include "engine/search/loop/branch_negation.h"

/* An attempt to take one branch: the blocker itself, or an earlier check that a candidate broke. */
typedef struct {
    Negation negation;
    const Side *side;     /* of the blocker; NULL for a repair */
    unsigned depth;       /* how many attempts enclose this one */
    bool may_solve_again; /* if a candidate gets to the branch and goes the old way */
    unsigned old_size;    /* while a field is resized: how many bytes the branch read before */
    const GArray *meant;  /* if set, a repair may undo a candidate's changes at any other offsets */

    /* These tell of the last candidate. */
    unsigned lengthenings; /* how often it was too short for its reads */
    bool arrived;          /* it got to the branch */
    bool same_size;        /* the branch then read `old_size` bytes still */
    Trace *solved;         /* it took the branch, perhaps after repairs; the caller frees this */
    const char *method;
} Attempt;

/* An attempt at another branch, in a candidate's trace, on the way to that of `outer`. */
Attempt attempt_within(const Attempt *outer, const Trace *trace, unsigned index, Place destination);
/* An attempt at the same branch as `outer`, where a candidate's trace has it at that index. */
Attempt attempt_again(const Attempt *outer, const Trace *trace, unsigned index);

/* Runs and repairs one candidate. It is a CandidateFunc whose data is the Attempt. */
bool attempt_run_candidate(GBytes *input, const char *method, void *data);
/* Negates the branch, and runs the candidates. Returns the trace of the one that takes it, or NULL. */
Trace *attempt_negate(Attempt *attempt);

bool attempt_is_taken_by(const Attempt *attempt, const Trace *trace);

/*
 * Repairs the checksums at which a changed input fails and the original did not, without changing the locked offsets,
 * which may be NULL. Returns the trace of the result; NULL if it repaired none.
 */
Trace *repair_checksums(Engine *engine, const Trace *original, const Trace *changed, const GArray *locked);
