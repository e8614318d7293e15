/* Random scripts find most wrong guesses in a second or two, where libFuzzer would need a new build for each. */
#pragma once

#include "harness/vet/harness_job.h"

/* Runs random scripts until they stop failing, or the time is up. False if that rejects the harness.
 */
bool run_random_scripts(HarnessJob *job, double seconds, GError **error);
/* Fills the samples and the passing inputs, once. */
void sample_corpus(HarnessJob *job);
/* Adds what libFuzzer has found since. A few seeds cannot show that a crash is rare. */
void sample_new_payloads(HarnessJob *job);
