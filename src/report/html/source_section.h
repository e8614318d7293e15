/* A campaign's source on its page: which lines ran, and where the blockers and findings are. */
#pragma once

#include "common/base/json_helpers.h"

/* The section's markup. Each blocker and finding whose line is shown gets the id of that line as `anchor`. */
char *source_section(json_object *report, const char *lcov);
