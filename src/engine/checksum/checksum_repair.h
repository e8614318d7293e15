/* Makes an input that got past bypassed guards pass the real ones, and changes little else (as in TaintScope). */
#pragma once

#include "engine/process/replay.h"
#include "engine/search/loop/concolic_engine.h"

typedef struct {
    GBytes *input;        /* the result */
    Replay replay;        /* of it, on the unmodified target */
    GHashTable *repaired; /* the Places of the guards that had to be satisfied, and now are */
    Place last;           /* the last of those in the run; without any, the last guard that it passed; or 0 */
    Place refused;        /* a guard that could not be satisfied; or 0 */
} Repair;

void repair_free(Repair *repair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repair, repair_free)

/*
 * `guards` maps the Place of each branch to that of its passing side. `locked` (or NULL) are offsets to keep.
 * NULL if the target cannot be started, or the time or its memory ran out.
 */
Repair *repair_input(Engine *engine, GHashTable *guards, GBytes *input, const GArray *locked, double seconds);
/* The same, but never NULL: an input that hangs once it is repaired comes back with that ending. */
Repair *repair_until(Engine *engine, GHashTable *guards, GBytes *input, const GArray *locked, double seconds);
