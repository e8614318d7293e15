/* What Ghidra, where it is installed, adds to the description of a blocker. */
#pragma once

#include "common/base/json_helpers.h"
#include "common/config/settings.h"

/* Sets `decompiled` and `pcode` of a `describe` job's result. `binary` holds its module. A failure is only a warning.
 */
void ghidra_add(json_object *context, const char *binary, const Settings *settings, double most_seconds);
