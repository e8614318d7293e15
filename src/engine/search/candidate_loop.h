/* Replays each candidate and, where it now fails an earlier check, repairs that check and replays again. */
#pragma once

#include "engine/search/candidates.h"

/* One branch to take: the blocker itself, or an earlier check that a candidate broke. */
typedef struct {
    Search search;
    const Side *side; /* of the blocker; NULL for a repair */
    unsigned depth;
    bool may_solve_again; /* if a candidate gets to the branch and goes the old way */
    unsigned old_size;    /* when stretching: the bytes that the goal read before */
    const GArray *meant;  /* if set, other changes of a candidate may be undone by a repair */
    bool same_size, arrived;
    Trace *solved;
    const char *method;
} Aim;

/* A further aim on the way to `outer`, in a candidate's trace. */
Aim aim_within(const Aim *outer, const Trace *trace, unsigned index, Place destination);
/* The trace of an input that reaches the aim, or NULL. */
Trace *aim_pursue(Aim *aim);
/* A CandidateFunc on an Aim, which sets its `solved`. */
bool aim_try(GBytes *input, const char *method, void *data);
bool aim_is_reached(const Aim *aim, const Trace *trace);

void search_allot_time(Search *search, enum effort effort);
double replay_seconds(const Trace *original);
unsigned bytes_read_at(const Trace *trace, unsigned index);

/* For a condition that no values of its bytes meet. Each is like aim_pursue(), and sets the aim's `method`. */

/* field_growth.c: makes those bytes more or fewer, or gives their number a sign. */
Trace *aim_stretch(Aim *aim);
/* detour.c: has earlier branches read them another way. */
Trace *aim_detour(Aim *aim);
