/* The solves of a campaign from which its edges rose, on their way to the template memory. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

/* The oldest few solves that are not yet committed: objects with `number`, `blocker`, `method`, `example`,
 * `edges_gained`. */
json_object *store_harvest_pending(Store *store, int64_t campaign, GError **error);
/* Stores a template in the memory. A harvested template of the same name stays if it gained more, and any other
 * template always stays. */
bool store_harvest_commit(Store *memory, json_object *template, GError **error);
bool store_harvest_mark(Store *store, int64_t campaign, int64_t number, const char *template, GError **error);
