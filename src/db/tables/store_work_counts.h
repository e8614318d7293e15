/* The tries, wins, new edges and seconds of each solving method and tactic in a campaign. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* Adds the `methods` and `tactics` of a worker's result, if it has any. */
bool store_work_counts_add(Store *store, int64_t campaign, json_object *result, GError **error);
/* Gives each of these campaigns of a status its `methods` and `tactics`. */
bool store_work_counts_fill(Store *store, json_object *campaigns, GError **error);
