/* The guards of a campaign, and what became of the inputs found while they were bypassed. */
#pragma once

#include "common/records/guard.h"
#include "db/store.h"

typedef struct {
    int64_t repaired, refused, false_crashes;
} GuardCounts;

typedef struct {
    int64_t repaired, dropped, crashes_confirmed, crashes_unconfirmed;
} RepairCounts;

/* Records a guard that a survey found. *may_bypass is false if its bypass was ended for good. */
bool store_guard_offer(Store *store, int64_t campaign, const Guard *guard, bool *may_bypass, GError **error);
bool store_guard_end_bypass(Store *store, int64_t campaign, const char *key, const char *reason, bool for_good,
                            GError **error);

/* Adds to the guard's counts, and replaces *counts with the totals. */
bool store_guard_count(Store *store, int64_t campaign, const char *key, GuardCounts *counts, GError **error);
bool store_repairs_count(Store *store, int64_t campaign, const RepairCounts *counts, GError **error);
