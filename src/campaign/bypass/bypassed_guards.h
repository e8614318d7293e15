/* The guards that a campaign holds open, and when one is closed again. */
#pragma once

#include "campaign/cores/campaign_context.h"
#include "db/tables/store_guards.h"

typedef struct {
    const CampaignContext *context;
    GPtrArray *open;     /* of Guard, oldest first; `known` owns them */
    GHashTable *known;   /* by key, with the closed ones */
    unsigned generation; /* rises whenever `open` changes */
    double fuzzed;       /* the core seconds for which the patched binaries have been fuzzed */
} Guards;

Guards *guards_new(const CampaignContext *context);
void guards_free(Guards *guards);

/* Takes the `guards` of a survey. */
bool guards_offer(Guards *guards, const json_object *records, GError **error);
/* For a new build. */
void guards_forget(Guards *guards);

bool guards_close(Guards *guards, const char *key, const char *reason, bool for_good, GError **error);
/* Free with g_strfreev(). */
char **guards_closed_keys(const Guards *guards);
/* Records how repairs went, and closes the guard if they show it to be none. */
bool guards_count(Guards *guards, const char *key, GuardCounts counts, GError **error);

/* An input had to be repaired for all of `keys`. What it gains goes to the one called `last`, and so to them all. */
void guards_note_repair(Guards *guards, const char *last, char *const *keys);
/* An input that was repaired for this guard gained edges or crashed the target. */
void guards_note_gain(Guards *guards, const char *key);
/* Whether one of the open guards has hardly been fuzzed behind. */
bool guards_have_new(const Guards *guards);
/*
 * Closes the guards that have gone too long without a gain, and opens again those that have waited long enough. The
 * fate is known of all that was found behind them before `settled`, a time on the clock of seconds_now().
 */
bool guards_review(Guards *guards, double settled, GError **error);

/* Why a branch with these totals is no guard; NULL while it may be one. */
char *guard_objection(const GuardCounts *totals);
