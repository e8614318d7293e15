/* This host's copies of stored files, each named by its hash. */
#pragma once

#include "common/base/json_helpers.h"
#include "db/store.h"

typedef struct FileCache FileCache;

/* Borrows the store. The directory is made when it is first needed. */
FileCache *file_cache_new(Store *store, const char *directory);
void file_cache_free(FileCache *cache);
const char *file_cache_directory(const FileCache *cache);

/* Fetches for one time slice. *whole says whether every file of the manifest is now here; else call again. */
bool file_cache_fill(FileCache *cache, const json_object *manifest, bool *whole, GError **error);

/* Removes the files that file_cache_fill() has not been asked for in that long. */
void file_cache_prune(FileCache *cache, double seconds);
