/* Moves the interpreter between the target's threads and forked children, as engine/process gives them turns. */
#pragma once

#include "engine/trace/machine.h"

typedef struct Threads Threads;

/* The machine stands at the thread that has read the input. Takes over its memory. */
Threads *threads_new(Machine *machine);
void threads_free(Threads *threads);

/* These leave the machine at whichever thread goes on, and return false once the run has ended. */

/* Runs the system call at which the present thread stands. */
bool threads_run_syscall(Threads *threads);
/* Lets another thread have a turn, or exchanges stores with those that run freely. */
bool threads_yield(Threads *threads);
