/*
 * Credits new edges and crashes to the work that brought them, for the division of cores. A queue entry with new edges
 * is first credited to the fuzzers, as one edge. The credit is corrected once the entry is measured, and moved if the
 * entry proves to be an import of ours.
 */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    const CampaignContext *context;
    double started; /* seconds since the epoch; older entries earn nothing */
    /* An input that was repaired for the guard with this key gained edges or crashed the target. */
    void (*on_guard_gain)(const char *key, void *data);
    void *data;
} Credits;

void credits_note_entry(const Credits *credits, const Instance *instance, const AflEntry *entry);
void credits_note_measure(const Credits *credits, const Instance *instance, const AflEntry *entry, int edges);
/*
 * `guard` is the key of the guard that the input was repaired for, or NULL. `edges` is negative if unknown. `written`
 * is the time stamp of the input's queue entry, which is 0 unless the entry has new edges.
 */
void credits_note_import(const Credits *credits, enum source source, const char *guard, int edges, double written);
/* For a new crash from the patched binaries that the real target has too. `guard` is as above. */
void credits_note_crash(const Credits *credits, const char *guard);

/* Has the fuzzers' newest entries measured, if the fuzzers have a share of the cores to win back. */
void credits_catch_up(const Credits *credits);
