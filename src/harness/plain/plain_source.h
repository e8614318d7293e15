/* A plain harness as a file of C or C++, and the inputs that go with it. */
#pragma once

#include "harness/plain/plain_plan.h"

#define PLAIN_MOST_LINES 100

typedef struct {
    char *text;
    GArray *lines;     /* Line */
    GPtrArray *layout; /* the Options that its inputs hold */
} PlainSource;

/* With the steps that are on; or its trial, as data/harness/plain_trial.c describes that. */
PlainSource *plain_source_new(PlainPlan *plan, bool is_trial);
void plain_source_free(PlainSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainSource, plain_source_free)
/* The step that a line belongs to, counting from 1; or NULL. */
Step *plain_source_step_at(const PlainSource *source, int line);
/* The same, but all the Steps that share it if it is part of a definition. */
GPtrArray *plain_source_steps_needing(const PlainSource *source, int line);

/* The input on which the harness does with `data` what the trial does in that round. It takes the alternative that
 * `step` (or NULL) belongs to. */
GBytes *plain_input_new(const PlainPlan *plan, const GPtrArray *layout, GBytes *data, guint round, const Step *step);
/* The input without its options. */
GBytes *plain_input_data(const GPtrArray *layout, GBytes *input);
/* The input with 0 for the option that turns this setter on, or for those in another step's call; NULL if that changes
 * nothing. */
GBytes *plain_input_without(const GPtrArray *layout, GBytes *input, const Step *step);
