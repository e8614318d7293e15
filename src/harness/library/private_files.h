/*
 * A file of the source is private if version control does not track it and the build did not read it. It gives no seed,
 * no LLM is shown it, and no bundle holds it.
 */
#pragma once

#include "common/base/json_helpers.h"
#include "harness/library/read_watch.h"

#define PRIVATE_LIST "private.json" /* in the build's directory */

typedef struct PrivateFiles PrivateFiles;

/* Call it after unpacking and before the build. It notes the files that are not tracked. */
PrivateFiles *private_files_new(const json_object *build);
void private_files_free(PrivateFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrivateFiles, private_files_free)

/* Whether any file's fate depends on what the build reads. */
bool private_files_exist(const PrivateFiles *files);
/* Call it after the build. The private files leave the work directory, but for those that the arena names, and C or C++
 * that git does not ignore. `watch` may be NULL if none exist. */
void private_files_withhold(PrivateFiles *files, json_object *spec, json_object *build, const ReadWatch *watch);
/* Whether it is private though the source has version control, so that not even a test may be learnt from. */
bool private_files_is_untracked(const PrivateFiles *files, const char *path);
/* Call it after the analysis, whose public headers the bundle needs too. */
bool private_files_save(PrivateFiles *files, json_object *build, json_object *api, GError **error);

/* The list of a finished build, or NULL. */
json_object *private_list_load(const json_object *build);
/* Whether nothing of that file of the work directory may be shown. */
bool private_list_hides(const json_object *list, const json_object *build, const char *path);
/* The source of the builds as a .tar.gz, without the files that are private in all of them. */
GBytes *private_list_pack(const GPtrArray *builds, GError **error);
