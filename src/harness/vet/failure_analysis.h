/* Why a generated harness failed on an input, and what to do about it. docs/harnesses.md gives the rules. */
#pragma once

#include "harness/vet/trial_build.h"

typedef struct {
    HarnessJob *job;
    Experiment experiment; /* it owns the input */
    TrialReply reply;      /* of that experiment */
} Failure;

enum outcome {
    OUTCOME_PASSED,  /* the trial does not fail */
    OUTCOME_SLOW,    /* it only adds up slow calls */
    OUTCOME_FIXED,   /* the harness no longer makes those calls in that way */
    OUTCOME_LIBRARY, /* it is the library's fault, and the harness cannot avoid it */
    OUTCOME_MISUSE,  /* it is the harness's fault, and cannot be mended; the harness is rejected */
};

/* failure_analysis.c */
enum outcome analyse_failure(HarnessJob *job, GBytes *input);
/* The function that was entered last, or NULL. */
const Function *failure_latest(const Failure *failure);
/* The functions that were really called, the latest first. */
GPtrArray *failure_functions(const Failure *failure);
/* "a, b and then c" */
char *failure_describe(const Failure *failure);

/* script_shrinking.c: to the fewest calls that fail alike, and then to their plainest arguments. */
void shrink_calls(Failure *failure);
void shrink_arguments(Failure *failure);
GBytes *bytes_without(GBytes *bytes, size_t start, size_t end);

/* crash_blame.c: NULL if the library is at fault; else why it may be the harness. */
const char *blame_generated(Failure *failure);
const char *blame_own(const HarnessJob *job, const Crash *crash, bool needs_no_input);
/* The further doubts about a harness that a model wrote, for a crash that blame_own() blames on the library. */
const char *blame_llm(const HarnessJob *job, const Crash *crash);

/* random_scripts.c: runs random scripts until they stop failing, or the time is up. False if that rejects the harness.
 */
bool run_random_scripts(HarnessJob *job, double seconds, GError **error);
/* Fills the samples and the passing inputs, once. */
void sample_corpus(HarnessJob *job);

/* harness_finding.c: confirms it on the real harness, minimises the input, and reports it. False if it does not crash
 * there. */
bool finding_report(HarnessJob *job, GBytes *input);
