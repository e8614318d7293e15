/* Fuzzes one harness with libFuzzer. */
#pragma once

#include "harness/vet/harness_job.h"

/* Fuzzes the harness, triages each crash, and measures its corpus. Returning false with no error means that it was
 * rejected.
 */
bool fuzz_harness(HarnessJob *job, double seconds, GError **error);
