/* Hands solutions to the fuzzers, and records what became of each. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"

typedef struct Injector Injector;

/* It keeps the count of the context's `finds`. */
Injector *injector_new(CampaignContext *context, BypassedGuards *guards);
void injector_free(Injector *injector);

/* Writes out the solutions that the store has gained. After a failure or a crash, the next call makes up for it. */
bool injector_deliver(Injector *injector, GError **error);
/* How many files the peer directory holds. */
int64_t injector_count(const Injector *injector);
/* How many of those it delivered in this run for blockers, and not from behind guards. */
int64_t injector_solved(const Injector *injector);

/* Refreshes the observer, and records which solutions were imported or turned down. */
bool injector_follow(Injector *injector, GError **error);
/* When, by seconds_now(), the newest solution whose fate is still open was delivered; -INFINITY if there is none. */
double injector_waiting_since(const Injector *injector);

void injector_note_rebuild(Injector *injector);
/* Since when the oldest input from behind guards has waited to be judged; INFINITY if none does. */
double injector_oldest_repair(const Injector *injector);
