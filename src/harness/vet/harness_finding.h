/*
 * The crashes and hangs of one harness, on their way into the run's folder of findings. Each is first saved among the
 * harness's pending runs. If a save fails, the job gets `unsaved`, and its time is up.
 */
#pragma once

#include "harness/vet/harness_job.h"

/* Saves a run that has failed, unless this job has judged that input already. */
void failure_save(HarnessJob *job, const FailedRun *run);
/* Takes it off the pending runs. */
void failure_close(HarnessJob *job, const FailedRun *run);

/* The harness's source as it is now, which for a generated one follows from the rules. */
char *failure_harness_text(const HarnessJob *job);
/* Keeps the run as unconfirmed. `crash` may be NULL. `harness_text` is the source at the time of the run, or NULL if it
 * has not changed since. */
void failure_doubt(HarnessJob *job, const FailedRun *run, const Crash *crash, const char *harness_text,
                   const char *reason);
/* The same for a run that a better one of the same fault should replace, whatever its verdict. */
void failure_doubt_for_now(HarnessJob *job, const FailedRun *run, const Crash *crash, const char *reason);
/* Keeps the run as confirmed, and minimises its input. `crash` is that of the harness's own program. */
void failure_confirm(HarnessJob *job, const FailedRun *run, const Crash *crash);
/* If the crash is one of a finding that needs nothing more, counts the run there and returns true. */
bool failure_is_known(HarnessJob *job, const FailedRun *run, const Crash *crash);
