/* Experiments on the trial build of a generated harness. One takes microseconds if it passes, milliseconds if not. */
#pragma once

#include "../../../data/harness/trial.h"
#include "harness/vet/harness_job.h"

typedef struct {
    GBytes *input;
    GBytes *replacement; /* or NULL */
    bool skip_opening;
    const Function *only; /* if set, no other function of the library is called */
} Experiment;

/* While a hang is looked into, whatever is slow counts as one; but it must be shown to be one at the end. */
enum { TRIAL_USUAL_MILLISECONDS = 400, TRIAL_HASTY_MILLISECONDS = 50, TRIAL_PATIENT_MILLISECONDS = 2000 };

/* Makes job->trial, unless it is there. Rejects a harness that does not compile. */
bool trial_prepare(HarnessJob *job, GError **error);

/* Whether the experiment passed. If the trial itself breaks down, that counts as a crash without steps. */
bool trial_run(HarnessJob *job, const Experiment *experiment, TrialReply *reply);
/* Runs the experiment again for its report; NULL if there is none. */
Crash *trial_report(HarnessJob *job, const Experiment *experiment);
/* Runs later experiments under other rules than the job's, or under those again. */
void trial_use_rules(HarnessJob *job, json_object *learnt);
/* Sets a rule for all later experiments. */
void trial_set_rule(HarnessJob *job, Rule rule, int value);

const Function *trial_function(const HarnessJob *job, const TrialStep *step);
bool trial_entered(const HarnessJob *job, const TrialReply *reply, const Function *function);
/* Whether a call of the function gave an object. */
bool trial_kept(const HarnessJob *job, const TrialReply *reply, const Function *function);
/* Where an input's script starts; its size if it has none. */
size_t trial_script_start(GBytes *input);
GBytes *trial_payload(GBytes *input);
