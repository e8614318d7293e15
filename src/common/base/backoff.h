/* How long to wait before starting again a process that died. */
#pragma once

typedef struct {
    unsigned deaths; /* in a row, each soon after its start */
} Backoff;

double backoff_after_death(Backoff *backoff, double lifetime_seconds);
