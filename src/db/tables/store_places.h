/* A campaign's open blockers by their place in the source. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/*
 * {blocking, blocking_places}: for at most `most` places, the blocker that hides most, with the number of `blockers`
 * there; and how many places there are. The place that hides most comes first.
 */
json_object *store_campaign_places(Store *store, int64_t campaign, unsigned most, GError **error);
