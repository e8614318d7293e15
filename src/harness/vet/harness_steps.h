/* What aafl-smith does to one harness. Each changes its record; false with no error means that it was rejected. */
#pragma once

#include "harness/vet/harness_job.h"

/* validation.c: builds it, and admits or rejects it. */
bool validate_harness(HarnessJob *job, GError **error);
/* harness_fuzzing.c: fuzzes it, looks into each crash, and measures its corpus. */
bool fuzz_harness(HarnessJob *job, double seconds, GError **error);
/* stall_breaker.c: hands its corpus to the solver, adds the solutions, and fuzzes on from them. */
bool break_stall(HarnessJob *job, double seconds, GError **error);
