/* A spec is an arena's library (common/config/library_keys.h) with the settings that go with it. Every job gets a
 * copy. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/settings.h"

/* Adds workspace, project_directory, sandbox, z3_seconds, and oss_fuzz_dir, oss_fuzz_repo_url and oss_fuzz_storage_url.
 */
json_object *arena_spec_new(json_object *library, const Settings *settings);
/* The workspace's real path. */
char *arena_workspace(const Settings *settings);
/* Sets up the sandbox of this process as the spec says. */
void arena_spec_configure_sandbox(const json_object *spec);
/* A request for aafl-smith. */
json_object *arena_spec_request(json_object *spec, const char *job);
