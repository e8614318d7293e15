/* The blockers that surveys have found, and how long each has lasted. Nothing here reads a clock. */
#pragma once

#include "campaign/observe/stall_clock.h"
#include "common/records/blocker.h"

typedef struct BlockerAges BlockerAges;

BlockerAges *blocker_ages_new(StallRule rule);
void blocker_ages_set_rule(BlockerAges *ages, StallRule rule);
void blocker_ages_free(BlockerAges *ages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockerAges, blocker_ages_free)

/*
 * Takes over the Blockers of a survey that began at `when`, and forgets all others. With `after_solution`, the new ones
 * are due at once: they lie behind a blocker that the fuzzer had stalled on.
 */
void blocker_ages_update(BlockerAges *ages, GPtrArray *blockers, Moment when, bool after_solution);

/*
 * The Blockers that should be queued and are not yet, or have a new input: all if the campaign has stalled, else
 * those that were still one-sided at `when`, a whole stall after they were first seen. The array borrows them.
 */
GPtrArray *blocker_ages_due(const BlockerAges *ages, Moment when, bool stalled);
void blocker_ages_mark_queued(BlockerAges *ages, const GPtrArray *blockers);

/* When time alone will make the next blocker due; INFINITY if never. */
double blocker_ages_deadline(const BlockerAges *ages);
