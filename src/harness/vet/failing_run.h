/* A run of the trial build that failed, and the calls that it made. */
#pragma once

#include "harness/vet/trial_build.h"

typedef struct {
    HarnessJob *job;
    Experiment experiment; /* it owns the input */
    TrialReply reply;      /* of that experiment */
    const char *origin;    /* as in a FailedRun */
    const char *signature; /* of its report, or NULL */
    bool is_finding;       /* it is the library's fault, so only the running harness avoids it */
} Failure;

/* The function that was entered last, or NULL. */
const Function *failure_latest(const Failure *failure);
/* The functions that were really called, the latest first. */
GPtrArray *failure_functions(const Failure *failure);
/* "a, b and then c" */
char *failure_describe(const Failure *failure);
