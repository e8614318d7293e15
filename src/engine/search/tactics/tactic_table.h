/* Runs the tactics that suit an occasion, in the order of their table. */
#pragma once

#include "engine/search/tactics/tactics.h"

enum occasion {
    AT_BRANCH,   /* in a sweep, where candidates run natively and cost little */
    AT_BLOCKER,  /* to take the branch */
    AT_SOLUTION, /* to vary a solution, which a fuzzer cannot do without failing its check again */
    AT_PAIR,     /* to join two solutions */
};

/* Returns whether a tactic stopped it. */
bool tactics_run(enum occasion occasion, TacticInput *input);
