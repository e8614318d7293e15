/* The stall breaker of `aafl solve`, run on a harness and its corpus inside the sandbox. */
#pragma once

#include "harness/vet/harness_job.h"

/* Hands the harness's corpus to concolic execution, adds the solutions, and fuzzes on from them. Returning false with
 * no error means that it was rejected. */
bool break_stall(HarnessJob *job, double seconds, GError **error);
