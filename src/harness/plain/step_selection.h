/* Decides by experiment which steps of a plan make up the harness, and in which variants. */
#pragma once

#include "harness/plain/step_trial.h"

/* A sample on which the trial has failed. */
typedef struct {
    Step *step; /* that was being tried */
    GBytes *sample;
    guint round;
    enum plain_ending ending;
} SampleFailure;

typedef struct {
    PlainTrial *trial;
    double deadline;
    /* Told of each crash that no variant cures, while the step is still on. With `is_rare`, other samples pass, so the
     * library may be at fault. */
    void (*on_failure)(const SampleFailure *failure, bool is_rare, void *data);
    void *data;
} Selection;

/* Takes `seeds`, which are GBytes. Steps that are on already stay so if they still pass. Returns NULL, or why there is
 * no harness. Afterwards the trial uses the samples that reach most. */
const char *steps_select(Selection *selection, GPtrArray *seeds, GError **error);
