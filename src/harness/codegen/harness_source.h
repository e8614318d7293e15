/* Writes a design as C or C++. */
#pragma once

#include "harness/api/inferred_rules.h"
#include "harness/codegen/harness_design.h"

/* Parts an input's payload from its script, as fuzz_separator does in data/harness/helpers.c. */
#define SOURCE_SEPARATOR "\xA5\x5A\xC3"
#define SOURCE_SEPARATOR_BYTES 3
/* A step of a script starts with its choice and the length of its arguments. From SOURCE_FAILING on, the choice of the
 * first step makes an allocation fail. See follow_script() there. */
#define SOURCE_STEP_BYTES 2
#define SOURCE_FAILING 128
#define SOURCE_MANNERS 4 /* the lowest bits of that choice say when the target is called */

/* The harness, with each rule as it was learnt. Given `rules`, its trial instead: a program that makes the same
 * calls from the same inputs, but is told its rules at each run (data/harness/trial.h). Those are appended to `rules`,
 * and its functions are numbered as in the design. */
char *source_write(const Design *design, json_object *learnt, GArray *rules);
/* The header with the helpers of all explorers, and an explorer's source that includes it in place of its own copy. */
#define SOURCE_HEADER "include/explorer.h"
char *source_header(void);
char *source_with_header(const char *source);
/* Where its own code starts; NULL for another text. */
const char *source_after_helpers(const char *source);
/* The function whose call a line of either belongs to; or NULL. */
const Function *source_function_at(const Design *design, const char *source, int line);
