/* The files that a campaign's target needs, stored by hash for solvers on other hosts. See
 * engine/process/target_manifest.h. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

#define STORE_CHUNK_BYTES (1 << 20)

/* Replaces the campaign's manifest. Returns the hashes of those of its files that are not yet stored. */
char **store_manifest_announce(Store *store, int64_t campaign, json_object *manifest, GError **error);
/* Chunks count from 0, and all but the last are full. */
bool store_chunk_add(Store *store, const char *hash, int64_t number, GBytes *content, GError **error);
/* With `intact`, the chunks are the whole file; otherwise they are discarded. */
bool store_file_end(Store *store, const char *hash, bool intact, GError **error);
/* Tells the solvers that every file is stored. */
bool store_manifest_complete(Store *store, int64_t campaign, GError **error);

/* Has `digest`, `complete`, `host` and, unless the digest is `known`, `manifest`. Empty if there is none. */
json_object *store_manifest(Store *store, int64_t campaign, const char *known, GError **error);
GBytes *store_chunk(Store *store, const char *hash, int64_t number, GError **error);

/* The newest open blockers, for a trial, as Claims that hold no lease. `retry` marks one that has ever failed. */
GPtrArray *store_sample_blockers(Store *store, int64_t campaign, unsigned count, GError **error);
