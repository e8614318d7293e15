/* What a job does for a plain harness that it does not do for one that it is given: choosing its steps, writing it, and
 * taking a step out that misuses the library. */
#pragma once

#include "harness/vet/harness_job.h"

/* Chooses the steps with the help of the corpus, and adds inputs with options to that. May reject the harness. */
bool plain_select(HarnessJob *job, GError **error);
/* Why the crash may be the harness's fault; NULL if it is the library's. Sets *culprit to the step that would then have
 * to go, or to NULL if fuzzing may go on as it is. */
const char *plain_blame(HarnessJob *job, GBytes *input, const Crash *crash, Step **culprit);
/* Takes a step that the job does not need out of the harness. The program is then out of date. */
void plain_leave_out(HarnessJob *job, Step *step, const char *reason);
