/* An arena's coverage as one lcov tracefile. */
#pragma once

#include "common/base/json_helpers.h"

#define LCOV_TEST_PREFIX "TN:aafl_"

/* Sums the tracefiles of the report's admitted harnesses in the default configuration: the generated ones as the test
 * aafl_generated, the library's own as aafl_library. NULL if none can be read. */
char *lcov_of_arena(json_object *report);
