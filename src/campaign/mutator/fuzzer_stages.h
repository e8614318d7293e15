/*
 * Picks the executions that a solution may replace: those whose input afl-fuzz queues if it is interesting. In any
 * other, the solution would be lost and a measurement spoilt.
 */
#pragma once

#include "campaign/mutator/call_path.h"

typedef struct {
    bool havoc_only;
    CallPath first; /* of the very first call, which shows how much all paths share */

    const char *stage; /* its name may be in a buffer that stages share, so the initial is kept too */
    char initial;
    CallPath reserved; /* where the stage runs its own inputs from, if it is one that must keep them */

    CallPath site; /* of the last call */
    int repeats;   /* calls in a row from there, after the first */
} Stages;

bool stage_is_calibration(const char *stage);

enum chance {
    CHANCE_LATER,
    CHANCE_AFTER_TRIMMING, /* this run tries a cut of afl-fuzz's own */
    CHANCE_NOW,
};

/*
 * Call it in every post_process, with that hook's return address. Unless a solution is `waiting`, it answers
 * CHANCE_LATER at almost no cost.
 */
enum chance stages_judge_run(Stages *stages, const char *stage, const void *return_address, bool waiting);
void stages_note_new_entry(Stages *stages);
