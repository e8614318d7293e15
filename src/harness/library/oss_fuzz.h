/* Projects of OSS-Fuzz, without Docker. */
#pragma once

#include "common/base/json_helpers.h"

/* Follows the project's Dockerfile to make its $SRC below `directory`, and returns that. Adds workdir, command,
 * missing_packages and changes to `fetched`. */
char *oss_fuzz_assemble(json_object *spec, const char *directory, json_object *fetched, GError **error);

/* Each gives up quietly when the server cannot be reached. */
/* Unpacks the public corpus of each fuzz target into `directory`. */
void oss_fuzz_fetch_corpora(json_object *spec, char *const *targets, const char *directory);
/* {function: percent of its lines that OSS-Fuzz covers}, from the newest Fuzz Introspector report; or NULL. */
json_object *oss_fuzz_fetch_snapshot(json_object *spec, const char *scratch);
