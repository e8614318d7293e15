/* What `aafl status` shows. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

typedef struct {
    int64_t campaign; /* 0 for any */
    const char *name; /* NULL for any */
    unsigned rows;    /* most blockers of each state, and most solutions, listed for a campaign; 0 for counts only */
} StatusQuery;

/* The object that docs/formats.md describes, from one snapshot. Counters are sums over the matching campaigns. */
json_object *store_status(Store *store, const StatusQuery *wanted, GError **error);

/* Whether any campaign has the first name, or any arena the second. Either name may be NULL. */
bool store_has_project(Store *store, const char *campaign_name, const char *arena_name, bool *found, GError **error);

/*
 * {blocking, blocking_places}: for at most `most` places, the blocker that hides most, with the number of `blockers`
 * there; and how many places there are. The place that hides most comes first.
 */
json_object *store_campaign_places(Store *store, int64_t campaign, unsigned most, GError **error);
