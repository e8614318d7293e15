/* Gets a library's source. This alone runs outside the sandbox, with the user's network and credentials. */
#pragma once

#include "common/base/json_helpers.h"

/* A folder that holds this file is no part of a source. */
#define FETCH_BUNDLE_MARK ".aafl-bundle"
/* Every file gets this time. Equal times keep make from regenerating what a release ships. */
#define FETCH_FILE_TIME 1000000000
#define FETCH_TAR_OPTIONS                                                                                              \
    "--sort=name", ("--mtime=@" G_STRINGIFY(FETCH_FILE_TIME)), "--owner=0", "--group=0", "--numeric-owner", "--mode=u+w"

/* Whether the path is a regular file out of source.tar that nothing has written to since. */
bool fetch_is_as_packed(const char *path);

/*
 * Leaves DIRECTORY/source.tar, which holds the folder PROJECT and depends on nothing but the files' content, and beside
 * it the list of tracked_files.h. The hash covers both. Returns {tar, hash, workdir, changes}, with {command,
 * missing_packages} for a project of OSS-Fuzz. `spec` is the arena's library with the members of
 * src/harness/records/arena_spec.h.
 */
json_object *fetch_source(json_object *spec, const char *directory, GError **error);
