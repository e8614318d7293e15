/* The concolic search: tries blockers, the cheapest effort first, and traces each solution for the blockers behind it.
 */
#pragma once

#include "engine/aim/aim.h"
#include "engine/blockers/blocker_rank.h"
#include "engine/search/exploration_listener.h"
#include "engine/search/loop/concolic_engine.h"

typedef struct Exploration Exploration;

/* With an aim, it works towards the goals, and once they are reached only on the blockers there. Borrows its arguments.
 */
Exploration *exploration_new(Engine *engine, Aim *aim, const ExplorationListener *listener);
void exploration_free(Exploration *exploration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exploration, exploration_free)

/* What its inputs and solutions cover. Borrowed. */
const Survey *exploration_survey(const Exploration *exploration);

/* For exploration_take_one(). Takes the trace. */
void exploration_add_input(Exploration *exploration, Trace *trace, const char *path);

/*
 * Works on the inputs at these paths until the deadline, or until nothing is left to try: the quick pass and the
 * blockers that survive it take turns. Returns whether any blocker was found at all.
 */
bool exploration_take_all(Exploration *exploration, char *const *paths);

/* The next blocker is not solved, but tried with this input from an LLM, which is borrowed. */
void exploration_propose(Exploration *exploration, GBytes *input);

/* One blocker, then the chain of last checks behind it. NULL if it was taken; else the reason. */
char *exploration_take_one(Exploration *exploration, const char *key, bool only_quick);
