/* The tactics: each takes an input and offers candidates that are made from it. Each is a row in tactic_table.c. */
#pragma once

#include "engine/search/loop/candidate_loop.h"
#include "engine/search/loop/input_layout.h"

typedef struct {
    GBytes *input;
    GBytes *parent; /* the input that it was solved from; NULL for one that was given */
} SpliceInput;

/* What a tactic works on. Candidates go to the `func` of the attempt's negation. */
typedef struct {
    /* At a blocker, its trace fails the branch. At a solution, its trace takes it. For a pair it has no trace. */
    Attempt attempt;
    /* At a blocker: no input takes this edge. At a solution: none at this branch has been varied before. */
    bool is_new;
    bool is_impossible; /* no values of its bytes take the branch on this path */
    Layout *layout;     /* of the trace, at a branch or a blocker */
    const SpliceInput *pair[2];
    GRand *random; /* in a sweep */
} TacticInput;

static inline bool tactic_offer(TacticInput *input, GBytes *candidate, const char *method)
{
    return input->attempt.negation.func(candidate, method, input->attempt.negation.data);
}

/* Each returns true to stop. At a blocker, that means that it has set the attempt's `solved` and `method`. */
bool tactic_whole_word(TacticInput *input);
bool tactic_compared_word(TacticInput *input);
bool tactic_resize_frame(TacticInput *input);
bool tactic_mutate_bytes(TacticInput *input);
bool tactic_add_sign(TacticInput *input);
bool tactic_resize_field(TacticInput *input);
bool tactic_detour(TacticInput *input);
bool tactic_match_loop(TacticInput *input);
bool tactic_longer_word(TacticInput *input);
bool tactic_more_records(TacticInput *input);
bool tactic_other_lengths(TacticInput *input);
bool tactic_boundary_values(TacticInput *input);
bool tactic_other_solutions(TacticInput *input);
bool tactic_splice(TacticInput *input);
