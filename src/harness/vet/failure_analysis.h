/* Why a generated harness failed on an input, and what to do about it. */
#pragma once

#include "harness/vet/harness_job.h"

enum outcome {
    OUTCOME_PASSED,  /* the trial does not fail */
    OUTCOME_SLOW,    /* the script only adds up slow calls */
    OUTCOME_FIXED,   /* the harness no longer makes those calls in that way */
    OUTCOME_LIBRARY, /* it is the library's fault, and the harness cannot avoid it */
    OUTCOME_MISUSE,  /* it is the harness's fault, and cannot be fixed; the harness is rejected */
};

/* It keeps the run among the findings, unless it passes or is slow. */
enum outcome analyse_failure(HarnessJob *job, const FailedRun *run);
