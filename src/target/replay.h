/* Runs the target on an input, natively and to its end. */
#pragma once

#include "target/process.h"

typedef struct {
    enum ending ending; /* ENDING_NONE if it could not be started */
    int signal;         /* of a crash; 0 if an exit status told of it */
} Replay;

/* A crash is what afl-fuzz takes for one: death by a signal, or the exit status in AFL_CRASH_EXITCODE. */
Replay replay_input(Launcher *launcher, GBytes *input, double deadline, GError **error);
