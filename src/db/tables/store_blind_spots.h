/* A campaign's list of blind spots; see common/records/blind_spot.h. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* Replaces the list. */
bool store_blind_spots_set(Store *store, int64_t campaign, json_object *records, GError **error);
