/* Decides what a crash or hang of a harness's own program means, for the findings and for the harness. */
#pragma once

#include "harness/vet/harness_job.h"

/* Each returns false with no error if the harness was rejected. */
/* `seen` is the report from when it failed, or NULL. */
bool triage_failure(HarnessJob *job, const FailedRun *run, const Crash *seen, GError **error);
/* The runs that were only saved: by the stall breaker, in passing, or by a job that was stopped. */
bool triage_pending(HarnessJob *job, GError **error);
