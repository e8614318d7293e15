/*
 * Steers the quick pass towards the goals of --address, by best-first search. It traces the inputs that come nearest,
 * tries their branches in the order of distance, and goes on at once from a candidate that comes nearer still. Each
 * failure makes a branch dearer, so the search widens. Once the nearest have failed, the rest of the pass gets most of
 * the time, since the way may depend on state that no distance shows.
 */
#pragma once

#include "engine/aim/aim.h"
#include "engine/search/quick/quick_pass.h"

typedef struct Approach Approach;

/* Borrows both. It sees each input with a new edge that the pass meets from now on. */
Approach *approach_new(Aim *aim, QuickPass *pass);
void approach_free(Approach *approach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Approach, approach_free)

/* In place of quick_pass_step(). */
bool approach_step(Approach *approach, double deadline);
