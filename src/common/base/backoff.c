#include "common/base/backoff.h"

#include <math.h>

#define HEALTHY_LIFETIME_SECONDS 30

static const BackoffRule restart_rule = {.first_seconds = 0.25, .longest_seconds = 16, .growth = 2};

double backoff_delay(BackoffRule rule, unsigned earlier_failures)
{
    return fmin(rule.first_seconds * pow(rule.growth, earlier_failures), rule.longest_seconds);
}

double backoff_after_failure(Backoff *backoff, BackoffRule rule)
{
    return backoff_delay(rule, backoff->failures++);
}

double backoff_after_death(Backoff *backoff, double lifetime_seconds)
{
    if (lifetime_seconds >= HEALTHY_LIFETIME_SECONDS)
        backoff->failures = 0;
    return backoff_after_failure(backoff, restart_rule);
}
