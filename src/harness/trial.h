/* Experiments on the trial build of a generated harness. One takes microseconds if it passes, milliseconds if not. */
#pragma once

#include "../../data/harness/trial.h"
#include "harness/bench.h"

typedef struct {
    GBytes *input;
    GBytes *stand_in; /* or NULL */
    bool skip_opening;
} Experiment;

struct Trial {
    GArray *knobs;     /* of Knob */
    guint8 *values;    /* theirs, in the next experiment */
    bool is_impatient; /* while a hang is looked into, whatever is slow counts as one */
    char *program;
    Child *server;
};

/* Makes bench->trial, unless it is there. Rejects a harness that does not compile. */
bool trial_prepare(Bench *bench, GError **error);
void trial_free(Trial *trial);
/* Whether it passed. If the trial itself breaks down, that counts as a crash without steps. */
bool trial_run(Bench *bench, const Experiment *experiment, TrialReply *reply);
/* Runs it afresh for the sanitizer's report; NULL if there is none. */
Crash *trial_report(Bench *bench, const Experiment *experiment);
/* Turns a knob for good. */
void trial_turn(Bench *bench, Knob knob, int value);

const Function *trial_function(const Bench *bench, const TrialStep *step);
bool trial_entered(const Bench *bench, const TrialReply *reply, const Function *function);
/* Where an input's script starts; its size if it has none. */
size_t trial_script_start(GBytes *input);
GBytes *trial_payload(GBytes *input);
