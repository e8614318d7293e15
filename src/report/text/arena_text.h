/* Views of an arena's summary (report.json). Names from the library stay text. */
#pragma once

#include "common/base/json_helpers.h"

char *report_arena_markdown(json_object *summary);
/* A summary of a few lines, for the terminal. */
char *report_arena_outline(json_object *summary);
