#include "common/base/backoff.h"

#include <glib.h>

#define FIRST_DELAY_SECONDS 0.25
#define MOST_DOUBLINGS 6U
#define HEALTHY_LIFETIME_SECONDS 30

double backoff_after_death(Backoff *backoff, double lifetime_seconds)
{
    backoff->deaths = lifetime_seconds < HEALTHY_LIFETIME_SECONDS ? backoff->deaths + 1 : 1;
    return FIRST_DELAY_SECONDS * (1U << MIN(backoff->deaths - 1, MOST_DOUBLINGS));
}
