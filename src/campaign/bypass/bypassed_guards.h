/* The guards that a campaign holds open, and when one is closed again. */
#pragma once

#include "campaign/cores/campaign_context.h"
#include "db/tables/store_guards.h"

typedef struct {
    const CampaignContext *context;
    GPtrArray *bypassed; /* of Guard, oldest first; `known` owns them */
    GHashTable *known;   /* by key, with the closed ones */
    unsigned generation; /* rises whenever `open` changes */
    double fuzzed;       /* the core seconds for which the patched binaries have been fuzzed */
} BypassedGuards;

BypassedGuards *bypassed_guards_new(const CampaignContext *context);
void bypassed_guards_free(BypassedGuards *guards);

/* Takes the `guards` of a survey. */
bool bypass_offer(BypassedGuards *guards, const json_object *records, GError **error);
/* For a new build. */
void bypass_forget(BypassedGuards *guards);

bool bypass_end(BypassedGuards *guards, const char *key, const char *reason, bool for_good, GError **error);
/* Free with g_strfreev(). */
char **bypass_enforced_keys(const BypassedGuards *guards);
/* Records how repairs went, and closes the guard if they show it to be none. */
bool bypass_count_repairs(BypassedGuards *guards, const char *key, GuardCounts counts, GError **error);

/* An input had to be repaired for all of `keys`. What it gains goes to the one called `last`, and so to them all. */
void bypass_note_repair(BypassedGuards *guards, const char *last, char *const *keys);
/* An input that was repaired for this guard gained edges or crashed the target. */
void bypass_note_gain(BypassedGuards *guards, const char *key);
/* Whether one of the open guards has hardly been fuzzed behind. */
bool bypass_has_new_guard(const BypassedGuards *guards);
/*
 * Closes the guards that have gone too long without a gain, and opens again those that have waited long enough. The
 * fate is known of all that was found behind them before `settled`, a time on the clock of seconds_now().
 */
bool bypass_review(BypassedGuards *guards, double settled, GError **error);

/* Why a branch with these totals is no guard; NULL while it may be one. */
char *guard_rejection_reason(const GuardCounts *totals);
