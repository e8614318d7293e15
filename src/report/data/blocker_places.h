/* A survey's blockers by their place in the source, as store_campaign_places() groups a campaign's. */
#pragma once

#include "common/base/json_helpers.h"

/*
 * Takes Blockers in the order of their scores. For each place it gives the one that hides most, with the number of
 * `blockers` there, and in `other_conditions` those that hide other code. The place that hides most comes first.
 */
json_object *blocker_places(const GPtrArray *blockers);
