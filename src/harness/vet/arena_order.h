/* An order is an arena's library (common/config/library_keys.h) with the settings that go with it. Every job gets a
 * copy. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/settings.h"

/* Adds workspace, project_directory, sandbox, z3_seconds, and oss_fuzz_dir, oss_fuzz_repo_url and oss_fuzz_storage_url.
 */
json_object *order_new(json_object *library, const Settings *settings);
/* Sets up the sandbox of this process as the order says. */
char *order_workspace(const Settings *settings);
void order_configure_sandbox(const json_object *order);
/* A request for aafl-smith. */
json_object *order_request(json_object *order, const char *job);
