/* Follows every instance in an output directory, whoever started it. */
#pragma once

#include "campaign/afl/afl_findings.h"
#include "campaign/afl/afl_queue.h"
#include "campaign/afl/afl_stats.h"
#include "campaign/observe/stall_clock.h"
#include "db/tables/store_campaigns.h"

typedef struct {
    char *path, *name;
    AflQueue *queue;
    AflStats stats;
    long receipts_offset;
} Instance;

typedef struct {
    char *output;
    char *primary;                /* owned: the path of the first fuzzer that aafl started; NULL in a joined campaign */
    GPtrArray *instances;         /* an Instance lives as long as its observer */
    AflFindings *crashes, *hangs; /* for their counts */
    uint64_t changes;             /* rises whenever a queue changes */
    double last_edge;             /* on the clock of seconds_now() */
    double last_gain;             /* when an entry with new edges was last written, in seconds since the epoch; or 0 */
} Observer;

typedef void (*ObserverEntryFunc)(Instance *instance, const AflEntry *entry, void *data);

Observer *observer_new(const char *output);
void observer_free(Observer *observer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observer, observer_free)

/*
 * Whether the instance's queue decides which edges and solutions are new to the campaign. Of the fuzzers that aafl
 * started only the primary one does, since a fuzzer that was paused lags behind. In a joined campaign all do.
 */
bool observer_is_authoritative(const Observer *observer, const Instance *instance);

/* Calls `func` for each queue entry that the observer has not seen before. */
void observer_refresh(Observer *observer, ObserverEntryFunc func, void *data);

/* Tells the clock what the instances' statistics say of queue cycles. */
void observer_count_cycles(const Observer *observer, StallClock *clock);
/* `other_execs` are those of fuzzers elsewhere, which ran within the same time. */
CampaignFigures observer_figures(const Observer *observer, int64_t other_execs);

/* Whether the peer directory should claim to be the main instance. */
bool observer_allows_claim(const Observer *observer);
/* Whether any instance's afl-fuzz seems to be alive. */
bool observer_sees_fuzzer(const Observer *observer);

/* Adds the paths of all entries: those with new edges and the seeds first, and of each kind the newest first. */
void observer_list_inputs(const Observer *observer, GStrvBuilder *paths);

/* Whether the entry was imported from another of these instances, where it was counted already. */
bool observer_is_internal_import(const Observer *observer, const AflEntry *entry);
