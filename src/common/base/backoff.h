/* Exponential back-off: how long to wait before trying again what keeps failing. */
#pragma once

typedef struct {
    double first_seconds, longest_seconds;
    double growth; /* each delay is this many times the one before */
} BackoffRule;

/* Zero it to start afresh. */
typedef struct {
    unsigned failures; /* in a row */
} Backoff;

/* The delay in seconds after a failure that follows so many earlier ones. */
double backoff_delay(BackoffRule rule, unsigned earlier_failures);
/* Counts a failure, and returns the delay. */
double backoff_after_failure(Backoff *backoff, BackoffRule rule);
/* The same for restarting a process that died. One that had run for a while starts the count afresh. */
double backoff_after_death(Backoff *backoff, double lifetime_seconds);
