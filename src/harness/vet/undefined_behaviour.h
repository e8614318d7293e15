/*
 * A harness goes on after undefined behaviour, since one shallow shift would otherwise end every run. The branch to the
 * report is new coverage, so libFuzzer keeps the input, and the corpus is searched for such inputs afterwards.
 */
#pragma once

#include "harness/vet/harness_job.h"

/* After the corpus was measured: keeps an input for each place that is new, and says whether there was one. */
bool save_undefined_behaviour(HarnessJob *job);
/* Whether the input passes, but with a report of undefined behaviour. */
bool meets_only_undefined_behaviour(const HarnessJob *job, GBytes *input);
