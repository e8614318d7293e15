/* Removes stored inputs and files that nothing needs any more. Solutions and the records of blockers stay. */
#pragma once

#include "db/store.h"

/*
 * One batch of what has been out of use for that long: the campaign's own, and what belongs to none that runs.
 * *removed counts the rows; call again until it is 0.
 */
bool store_prune(Store *store, int64_t campaign, double seconds, int64_t *removed, GError **error);
