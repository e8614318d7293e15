/* Runs the target on an input natively, or under its emulator. Real execution, not the interpreter, decides what an
 * input does. */
#pragma once

#include "engine/process/launch.h"
#include "engine/process/process.h"

typedef struct {
    enum ending ending; /* ENDING_NONE if it could not be started, or a watcher stopped it */
    int signal;         /* of a crash; 0 if an exit status told of it */
} Replay;

/* How a run has ended. One that still stands at a trap has crashed. */
Replay replay_ending_of(const Process *process);

/* Sees where a watched branch or select went. Returns false to stop the run. */
typedef bool (*WatchFunc)(Place place, Place destination, void *data);

/* The keys of `watched` are the Places of branches or selects. A crash of such a run may come from its breakpoints. */
Replay replay_watching(Launcher *launcher, GBytes *input, GHashTable *watched, WatchFunc func, void *data,
                       double deadline);

/* A crash is what afl-fuzz takes for one: death by a signal, or the exit status in AFL_CRASH_EXITCODE. */
Replay replay_input(Launcher *launcher, GBytes *input, double deadline);
/* The same verdict on a run that exited with this status. */
Replay replay_of_exit(const Launcher *launcher, int status);

/* Whether the target goes from the branch to the destination. */
bool confirm_branch(Launcher *launcher, GBytes *input, Place branch, Place destination, double deadline);

/* Sets and removes the breakpoints of a run. Both functions are given the thread that is stopped. */
typedef struct {
    /* For the code at the start, and again whenever more is mapped. */
    bool (*arm)(Process *process, pid_t thread, void *data, GError **error);
    /* Removes the breakpoint at the address. False ends the run, as for a trap of the target's own. */
    bool (*pass)(Process *process, pid_t thread, uint64_t address, void *data);
} OneShotBreakpoints;

/* Watches a run from its very start. It fails for an emulated target. */
bool replay_one_shot(Launcher *launcher, GBytes *input, double deadline, OneShotBreakpoints breakpoints, void *data,
                     GError **error);
/* Removes from the set each Place that such a run reaches. */
bool replay_first_visits(Launcher *launcher, GBytes *input, GHashTable *places, double deadline, GError **error);
