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
    bool is_starved;       /* it passes unless the harness makes an allocation fail */
    GPtrArray *reports;    /* those made so far, or NULL; its owner frees the list */
} Failure;

/* The sanitizer's report on an input, or NULL. It is made only once, so the rules must not have changed since. */
const Crash *failure_report(Failure *failure, GBytes *input, bool skip_opening);
/* The same for the failure's own experiment; NULL for one that only takes too much time or memory. */
const Crash *failure_own_report(Failure *failure);
/* The function that was entered last, or NULL. */
const Function *failure_latest(const Failure *failure);
/* The functions that were really called, the latest first. */
GPtrArray *failure_functions(const Failure *failure);
/* "a, b and then c" */
char *failure_describe(const Failure *failure);
/* Whether it passes once every number keeps at least to that value of RULE_RANGE. */
bool failure_passes_within(const Failure *failure, int range);
