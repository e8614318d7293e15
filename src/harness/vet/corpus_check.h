/* Which inputs pass with the bundle's harness. That does not avoid the findings that the running one does. */
#pragma once

#include "harness/vet/harness_job.h"

/* Call it once the corpus has been measured. Notes which new inputs pass, and which calls they reach at last. */
bool check_new_inputs(HarnessJob *job, GError **error);
/* Runs all that is still unchecked, in the corpus and in the request's `bundled_corpus`, for at most `seconds`. If the
 * request has `halts`, undefined behaviour counts as a failure. `failing` gets {path: SHA-1} of the bundled inputs that
 * fail. */
bool check_for_bundle(HarnessJob *job, double seconds, json_object *failing, GError **error);
