/* What one attempt at a branch may spend. Every limit that depends on the effort is in the table of budget.c. */
#pragma once

#include <stdbool.h>

/* A sweep gives every branch of a trace a millisecond or so. Each later effort allows ten times the work or more. */
enum effort { EFFORT_SWEEP, EFFORT_QUICK, EFFORT_STEADY, EFFORT_FULL, EFFORTS };

typedef struct {
    /* The attempt lasts these seconds, plus the time of this many traces of its input. */
    double seconds, traces;
    double merging_traces;               /* the time for the trace that merges paths, likewise */
    double work;                         /* evaluated steps, for each method and query */
    double z3_seconds, brief_z3_seconds; /* for one query; Z3_TIMEOUT_SECONDS may lower them */
    unsigned window_bytes;               /* the most input bytes that one query frees */
    unsigned z3_windows;                 /* how many windows of bytes go to Z3 */
    unsigned field_sizes;                /* how many other sizes are tried for a field */
} EffortLimits;

typedef struct {
    enum effort effort;
    double deadline; /* on the clock of seconds_now() */
} Budget;

/* Starts now, for an input whose trace takes `trace_seconds`, and ends at `latest` or before. */
Budget budget_new(enum effort effort, double trace_seconds, double latest);
const EffortLimits *budget_limits(Budget budget);
double budget_seconds_left(Budget budget);
bool budget_is_spent(Budget budget);
