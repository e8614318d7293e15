/* Gets a library's source. This alone runs outside the sandbox, with the user's network and credentials. */
#pragma once

#include "common/base/json_helpers.h"

/* A folder that holds this file is no part of a source. */
#define FETCH_BUNDLE_MARK ".aafl-bundle"

/*
 * Leaves DIRECTORY/source.tar, which holds the folder PROJECT and depends on nothing but the files' content.
 * Returns {tar, hash, workdir, changes}, with {command, missing_packages} for a project of OSS-Fuzz.
 * `spec` is the arena's library with the members of src/harness/vet/arena_spec.h.
 */
json_object *fetch_source(json_object *spec, const char *directory, GError **error);
