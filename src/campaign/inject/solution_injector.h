/* Writes the database's solutions to the directories from which the fuzzers take them. */
#pragma once

#include "campaign/inject/import_tracker.h"

typedef struct Injector Injector;

/* Borrows its arguments. The tracker is told of each delivery. */
Injector *injector_new(const CampaignContext *context, ImportTracker *tracker);
void injector_free(Injector *injector);

/* Writes out the solutions that the store has gained. After a failure or a crash, the next call makes up for it. */
bool injector_deliver(Injector *injector, GError **error);
/* How many files the peer directory holds. */
int64_t injector_count(const Injector *injector);
/* How many solutions of blockers were delivered in this run. Those of the quick pass and the patched binaries do not
 * count. */
int64_t injector_solved(const Injector *injector);
