/* Whether each call of a generated harness is really made, with live objects and not only with NULL. */
#pragma once

#include "harness/vet/trial_build.h"

/*
 * Some objects exist only for some data, such as a file's optional part. This finds the calls that plain data does not
 * reach, and gives the corpus a script of them for each payload that does. The rest are the harness's `unreached`.
 */
bool seed_live_calls(HarnessJob *job, GError **error);
/* Takes the calls that the run made with live objects off that list. */
void note_live_calls(HarnessJob *job, const TrialReply *reply);
