/* A campaign's findings, and the inputs in its crashes directories. */
#pragma once

#include "common/base/json_helpers.h"

/* The oldest 200 as [{path, signal, behind_guards, found_at, replay}]; the first few with a `dump`. It is empty if the
 * output directory is on another host, or closed to this user. */
json_object *crashes_list(const json_object *campaign);
/* Adds `findings`, `unconfirmed_findings` and `fixed_findings`, which are empty without the campaign's files. */
void crashes_add_findings(json_object *report, bool has_files);

/* The shell command that runs an input. `record` has `program`, `target`, `working_directory`, `input_file`,
 * `extension` and `loader_environment`, as a campaign's report does. */
char *crash_replay_command(const json_object *record, const char *path);
