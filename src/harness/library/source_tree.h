/* What the files of a source tree are for. */
#pragma once

#include "common/base/json_helpers.h"

bool tree_is_source(const char *path);
bool tree_is_cxx(const char *path);
bool tree_is_header(const char *path);
/* A source, a header, or a file that they commonly include. */
bool tree_is_code(const char *path);
/* Whether the file went into the library, or is one of its public headers or of those that they include. */
bool tree_is_library(const json_object *build, const char *path);
void tree_add_to_library(json_object *build, const char *path);
/* Whether a path within the work directory lies in a folder that is named for tests, examples, tools or fuzzers. */
bool tree_is_in_auxiliary_folder(const json_object *build, const char *path);
/* The same, or the file is so named itself; but never a file of the library. */
bool tree_is_auxiliary(const json_object *build, const char *path);
/* Whether it lies in a folder that is named for others' code, or in a repository beside the project's own. */
bool tree_is_dependency(const json_object *build, const char *path);
/* Whether one of the user's patterns names the path, a directory above it or, without a slash, any part of it. */
bool tree_matches(const json_object *build, json_object *patterns, const char *path);
bool tree_matches_one(const json_object *build, const char *written, const char *path);
/* The file that a name in the arena leads to from the arena's directory, or the files below it. */
GPtrArray *tree_files_beside(const json_object *spec, const char *name);
/* The path from the project's top, or else from the build's work directory. Borrowed. */
const char *tree_short_path(const json_object *build, const char *path);
