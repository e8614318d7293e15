/* The command that started a campaign or an arena, from which advice makes the commands that go on with it. */
#pragma once

#include "common/base/json_helpers.h"

/* Notes this process's command line in a folder. `arena_file` may be NULL. Advice can do without, so it cannot fail. */
void invocation_save(const char *folder, const char *arena_file);
/* {directory, words, arena_file}; NULL if the folder has none, or has been moved since. */
json_object *invocation_load(const char *folder);

/* These take a report, and return a line for the shell. */

/* Goes on with the project. `option` and `value` may be NULL; they replace what the first command said. */
char *command_to_resume(const json_object *report, const char *option, const char *value);
/* What that command does, and what it leaves to the user. */
const char *resuming_note(const json_object *report);
/* Such as "aafl explain -o OUT", followed by the words, which may be NULL. */
char *command_on_output(const json_object *report, const char *command, char *const *words);
/* Such as "aafl build -a FILE". */
char *command_on_arena_file(const json_object *report, const char *command);
/* Starts a joined campaign's afl-fuzz so that it syncs often. */
char *command_to_sync_often(const json_object *report);
