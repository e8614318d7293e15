/* What the commands that work on a library have in common. */
#pragma once

#include "programs/aafl/command_options.h"

/* Parses the command's own `entries` (or NULL) and those that all share, and returns the order
 * (harness/records/arena_spec.h). */
json_object *library_options_parse(Options *options, const char *summary, const GOptionEntry *entries, char **argv,
                                   GError **error);
