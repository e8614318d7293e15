/* Experiments on the trial build of a plain harness. Each runs some steps of its plan on a set of samples. */
#pragma once

#include "../../../data/harness/plain_trial.h"
#include "common/spawn/child.h"
#include "harness/plain/plain_plan.h"

typedef struct {
    PlainPlan *plan;
    json_object *build;
    char *source, *program;
    const char *scratch;
    GPtrArray *samples;              /* GBytes */
    guint8 uses[PLAIN_MOST_SAMPLES]; /* as in a PlainRequest */
    guint rounds, milliseconds;      /* of one experiment */
    Child *server;
} PlainTrial;

/* Builds it in `directory`. Steps that do not compile become unfit. NULL, with the compiler's words in *output, if
 * the job needs one of those. */
PlainTrial *plain_trial_new(PlainPlan *plan, json_object *build, const char *directory, const char *scratch,
                            char **output, GError **error);
void plain_trial_free(PlainTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainTrial, plain_trial_free)

/* Takes the samples, of which all are used at first. What was covered is forgotten. */
bool plain_trial_set_samples(PlainTrial *trial, GPtrArray *samples, GError **error);
/* Runs the steps that are on. Of the alternatives, that is the one of `watched`, or else the first. With `keeps`, what
 * it covers is no gain for later runs. Returns whether it passed. */
bool plain_trial_run(PlainTrial *trial, const Step *watched, bool keeps, PlainReply *reply);
/* Lets libFuzzer run those steps, starting from the used samples. Returns the inputs that it has added, with any that
 * failed. */
GPtrArray *plain_trial_fuzz(PlainTrial *trial, double seconds);
/* Runs one sample again, and leaves the sanitizer's report in `log`. */
void plain_trial_report(PlainTrial *trial, const Step *watched, GBytes *sample, guint round, const char *log);
