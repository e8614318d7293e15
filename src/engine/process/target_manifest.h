/*
 * What a target needs of its host's file system, so that it can run on another:
 *
 *   {"machine": "x86_64", "emulator": PATH or null, "directories": [PATH], "links": {PATH: TEXT},
 *    "files": [{"path", "hash", "size", "data"}]}
 *
 * No link lies on the way to any path. `data` marks a file that the user declared.
 */
#pragma once

#include "engine/process/target.h"

#define MANIFEST_MAX_FILES 4096
#define MANIFEST_MAX_BYTES (INT64_C(4) << 30)

/* `modules` are those of a survey, or NULL. `data` are files and directories. A usage error past a limit. */
json_object *manifest_make(const Target *target, const json_object *modules, char *const *data, GError **error);

/* A usage error if one of the paths of a list such as TARGET_DATA_FILES is missing. They come out absolute. */
char **manifest_parse_data(const char *list, const Target *target, GError **error);

/* Whether the manifest is well formed, and for a machine like this one. */
bool manifest_check(const json_object *manifest, GError **error);
