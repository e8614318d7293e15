/* What the files of a source tree are for, going by their names. */
#pragma once

#include "common/base/json_helpers.h"

bool tree_is_source(const char *path);
bool tree_is_cxx(const char *path);
bool tree_is_header(const char *path);
/* Whether a path within the work directory of a build belongs to tests, examples, tools or fuzzers. */
bool tree_is_auxiliary(const json_object *build, const char *path);
/* Whether one of the user's patterns names the path, a directory above it or, without a slash, any part of it. */
bool tree_matches(const json_object *build, json_object *patterns, const char *path);
bool tree_matches_one(const json_object *build, const char *written, const char *path);
/* The file that a name in the arena leads to from the arena's directory, or the files below it. */
GPtrArray *tree_files_beside(const json_object *spec, const char *name);
/* The path from the project's top, or else from the build's work directory. Borrowed. */
const char *tree_short_path(const json_object *build, const char *path);
