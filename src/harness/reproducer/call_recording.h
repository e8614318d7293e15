/* Turns what an explorer did with a failing input into the plain calls that it made. */
#pragma once

#include "harness/vet/harness_job.h"

/* Gives each confirmed finding of the job's harness a reproducer with only its calls, if that fails in the same way.
 * Otherwise it gets the whole harness. */
bool record_findings(HarnessJob *job, GError **error);
