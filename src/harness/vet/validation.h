/* A harness is admitted only after it has run, whoever wrote it. */
#pragma once

#include "harness/vet/harness_job.h"

/* Builds the harness, and admits or rejects it. Returning false with no error means that it was rejected. */
bool validate_harness(HarnessJob *job, GError **error);
