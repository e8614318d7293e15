/* The one-sided branches that surveys have found, and since when. Nothing here reads a clock. */
#pragma once

#include "campaign/observe/stall_clock.h"
#include "common/records/blocker.h"

typedef struct Suspects Suspects;

Suspects *suspects_new(StallRule rule);
void suspects_set_rule(Suspects *suspects, StallRule rule);
void suspects_free(Suspects *suspects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suspects, suspects_free)

/*
 * Takes over the Blockers of a survey that began at `when`, and forgets all others. With `after_solution`, those that
 * are new are due at once: they lie behind a gate that the fuzzer had stalled on.
 */
void suspects_update(Suspects *suspects, GPtrArray *blockers, Moment when, bool after_solution);

/*
 * The Blockers that should be queued and are not yet, or have a new input: all if the campaign has stalled, else
 * those that were still one-sided at `when`, a whole stall after they were first seen. The array borrows them.
 */
GPtrArray *suspects_due(const Suspects *suspects, Moment when, bool stalled);
void suspects_mark_queued(Suspects *suspects, const GPtrArray *blockers);

/* When time alone will make the next one due; INFINITY if never. */
double suspects_deadline(const Suspects *suspects);
