/*
 * The checksum guards that a campaign bypasses in its patched binaries, as in T-Fuzz. A guard is enforced again when
 * bypassing it gains nothing, or when repairs show it to be no checksum. The database and the log call a bypassed guard
 * "open" and an enforced one "closed".
 */
#pragma once

#include "campaign/cores/campaign_context.h"
#include "db/tables/store_guards.h"

typedef struct {
    const CampaignContext *context;
    GPtrArray *bypassed; /* of Guard, oldest first; `known` owns them */
    GHashTable *known;   /* by key; the enforced guards too */
    unsigned generation; /* rises whenever `bypassed` changes */
    double fuzzed;       /* the core seconds for which the patched binaries have been fuzzed */
} BypassedGuards;

BypassedGuards *bypassed_guards_new(const CampaignContext *context);
void bypassed_guards_free(BypassedGuards *guards);

/* Records the `guards` of a survey, and bypasses the new ones unless they were enforced for good. */
bool bypass_offer(BypassedGuards *guards, const json_object *records, GError **error);
/* For a new build. */
void bypass_forget(BypassedGuards *guards);

/* Enforces a bypassed guard again. With `for_good`, it stays so until its module is rebuilt. */
bool bypass_end(BypassedGuards *guards, const char *key, const char *reason, bool for_good, GError **error);
/* Free with g_strfreev(). */
char **bypass_enforced_keys(const BypassedGuards *guards);
/* Records how repairs went, and enforces the guard for good if they show it to be no checksum. */
bool bypass_count_repairs(BypassedGuards *guards, const char *key, GuardCounts counts, GError **error);

/*
 * An input had to be repaired for all of `keys`. Its gains are reported for the guard `last`, and count for them all.
 */
void bypass_note_repair(BypassedGuards *guards, const char *last, char *const *keys);
/* An input that was repaired for this guard gained edges or crashed the target. */
void bypass_note_gain(BypassedGuards *guards, const char *key);
/* Whether the patched binaries have hardly been fuzzed since one of the guards was first bypassed. */
bool bypass_has_new_guard(const BypassedGuards *guards);
/*
 * Enforces the guards that have gone too long without a gain, and bypasses again those that have waited long enough.
 * Every input that the patched binaries gave before `settled`, a time of seconds_now(), has been repaired and measured.
 */
bool bypass_review(BypassedGuards *guards, double settled, GError **error);

/* Why a branch with these totals is no checksum guard; NULL while it may be one. */
char *guard_rejection_reason(const GuardCounts *totals);
