/* Builds a harness, and looks at its symbols before it runs. */
#pragma once

#include "harness/vet/harness_job.h"

/* Beside a program: the fingerprint of the build that it was linked with. */
#define HARNESS_BUILD_NOTE ".build"

/* Brings the source and the program up to date. Rejects a harness that does not compile. */
bool compile_harness(HarnessJob *job, GError **error);
/* The same for a generated source alone, or with `rules` for its trial. A call that does not compile is made plainer,
 * and then left out. */
bool compile_generated(HarnessJob *job, GArray *rules, const char *source, const char *program, GError **error);
