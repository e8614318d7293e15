/* A finding is a directory of the run: the harness as it was, the smallest input found, and the report. */
#pragma once

#include "harness/vet/harness_job.h"

/* Confirms the crash on the real harness, minimises the input, and reports it. False if it does not crash
 * there. */
bool finding_report(HarnessJob *job, GBytes *input);
