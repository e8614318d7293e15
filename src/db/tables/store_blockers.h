/* The queue of blockers, from the side of aafl-stalld. */
#pragma once

#include "common/records/blocker.h"
#include "db/store.h"

/*
 * Queues the Blockers of a survey, each with the content of its `input` file; one whose file has gone is skipped.
 * A known blocker gets the new rank and input: solved, it stays solved; failed, a new input brings its retry forward.
 * `force` (--address, once a run) puts them at the head of the queue even if they failed or were solved.
 * `added`, which may be NULL, counts those that were not known.
 */
bool store_blockers_offer(Store *store, int64_t campaign, const GPtrArray *blockers, bool force, unsigned *added,
                          GError **error);

/* Keys of the waiting, active and failed blockers: the `known` of a survey. Free with g_strfreev(). */
char **store_blockers_open_keys(Store *store, int64_t campaign, GError **error);

/* Closes those of the open blockers that the fuzzer passed by itself: the `taken` of a survey. */
bool store_blockers_mark_taken(Store *store, int64_t campaign, char *const *keys, GError **error);
/*
 * Removes the blockers that were never tried and that are not among the Blockers of a survey, if there are more than
 * `slack` of them. A later survey may offer them again.
 */
bool store_blockers_drop_unlisted(Store *store, int64_t campaign, const GPtrArray *listed, unsigned slack,
                                  GError **error);
