/* Studies a library that has been built. */
#pragma once

#include "common/base/json_helpers.h"
#include "harness/library/private_files.h"

/* Writes api.json with aafl-reader, charts the branches, and adds own_harnesses: [{path, flags, helpers}], and
 * users: the tests and examples that it read. Returns what the reader wrote. */
json_object *library_analyse(json_object *spec, json_object *build, const PrivateFiles *private, GError **error);
