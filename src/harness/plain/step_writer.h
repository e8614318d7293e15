/* Writes the steps of a plan as statements. */
#pragma once

#include "harness/plain/plain_plan.h"

typedef struct {
    const char *text;             /* with its indentation */
    Step *step;                   /* or NULL */
    const Definition *definition; /* of which it is a part; or NULL */
} Line;

/* Appends a Line for each line of the text, and breaks those that are too long. */
void lines_add(PlainPlan *plan, GArray *lines, int depth, Step *step, const char *text);
/* The Lines of the steps that are on; for a trial, of all that are not unfit, in all their variants. */
GArray *steps_write(PlainPlan *plan, bool is_trial, int depth);
