/*
 * Credits the new edges of each queue entry to the work that brought them. An entry is first taken for the fuzzers'
 * own, with one edge. That is put right once it is measured, and taken back if it proves to be an import.
 */
#pragma once

#include "campaign/bypass/bypassed_guards.h"

typedef struct {
    const CampaignContext *context;
    BypassedGuards *guards;
    const char *primary; /* the instance that speaks for aafl's own fuzzers; NULL in a campaign that was joined */
    double started;      /* seconds since the epoch; older entries earn nothing */
} Credits;

void credits_note_entry(const Credits *credits, const Instance *instance, const AflEntry *entry);
void credits_note_measure(const Credits *credits, const Instance *instance, const AflEntry *entry, int edges);
/*
 * `guard` is the key of the one that the input was repaired for, or NULL. `edges` is negative if unknown. `written` is
 * the entry's own, which is 0 unless it has new edges.
 */
void credits_note_import(const Credits *credits, enum source source, const char *guard, int edges, double written);

/* Has the fuzzers' newest entries measured, if they have a share to win back. */
void credits_catch_up(const Credits *credits);
