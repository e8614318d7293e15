/* Studies a library that has been built. */
#pragma once

#include "common/base/json_helpers.h"

/* Writes api.json with aafl-reader, charts the branches, and adds own_harnesses: [{path, flags, helpers}].
 * Returns what the reader wrote. */
json_object *library_analyse(json_object *spec, json_object *build, GError **error);
