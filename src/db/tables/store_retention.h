/* Removes stored inputs and files that nothing needs any more. Solutions and the records of blockers stay. */
#pragma once

#include "db/store.h"

/* Records the campaign's own time, where 0 keeps all. */
bool store_retention_set(Store *store, int64_t campaign, double seconds, GError **error);

/*
 * One batch of what has been out of use for that long: the campaign's own, and what belongs to none that runs.
 * A campaign with a longer time of its own keeps that. *removed counts the rows; call again until it is 0.
 */
bool store_prune(Store *store, int64_t campaign, double seconds, int64_t *removed, GError **error);
