/* Works through blockers, cheapest effort first, and traces each solution at once for the gates behind it. */
#pragma once

#include "engine/blockers/blocker_rank.h"
#include "engine/blockers/user_address.h"
#include "engine/search/attempt.h"

#define EXPLORE_MAX_SOLUTIONS 10000

typedef struct {
    /* Returns the path that the input was saved under, or NULL to stop. `example` may be NULL. */
    char *(*on_solution)(GBytes *input, const char *method, const char *example, const Blocker *blocker, void *data);
    void (*on_failure)(const char *reason, const Blocker *blocker, void *data);
    void *data;
} ExploreListener;

typedef struct Explorer Explorer;

/* With an address, only the blockers there are worked. Borrows its arguments. */
Explorer *explorer_new(Solver *solver, const Address *address, const ExploreListener *listener);
void explorer_free(Explorer *explorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explorer, explorer_free)

/* Takes the trace. */
void explorer_add_input(Explorer *explorer, Trace *trace, const char *path);

/* Until the deadline, or until nothing is left to try. Returns whether any blocker was found at all. */
bool explorer_take_all(Explorer *explorer);

/* The next blocker is not solved, but tried with this input from a model, which is borrowed. */
void explorer_propose(Explorer *explorer, GBytes *input);

/* One blocker, then the chain of last checks behind it. NULL if it was taken; else the reason. */
char *explorer_take_one(Explorer *explorer, const char *key, bool only_quick);
