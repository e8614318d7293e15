/* How an exploration reads its inputs, and tells what it has solved and what it has not. */
#pragma once

#include "common/records/blocker.h"
#include "engine/trace/trace.h"

#define EXPLORATION_MAX_SOLUTIONS 10000

typedef struct {
    /* Returns the path that the input was saved under, or NULL to stop. `example` may be NULL. */
    char *(*on_solution)(GBytes *input, const char *method, const char *example, const Blocker *blocker, void *data);
    /* These two are as in a QuickPassHost, but the trace need not be added to a survey. */
    GBytes *(*read)(const char *path);
    Trace *(*trace)(GBytes *input, const char *path, void *data);
    void (*on_failure)(const char *reason, const Blocker *blocker, void *data);
    void *data;
} ExplorationListener;
