#include "campaign/bypass/guard_probation.h"

#include <math.h>

#define NEW_SECONDS 5.0
#define FIRST_SECONDS 30.0
/* Gains come ever more rarely, so each buys a multiple of the time that it took. */
#define LEAST_SECONDS_FOR_A_GAIN 120.0
#define SECONDS_FOR_EACH_SPENT 2
#define FIRST_PAUSE_SECONDS 600.0
#define MOST_DOUBLINGS 7

static double doubled(double seconds, const Probation *probation)
{
    return ldexp(seconds, (int)fmin(probation->lapses, MOST_DOUBLINGS));
}

void probation_begin(Probation *probation, double fuzzed)
{
    probation->began = probation->last_gain = fuzzed;
    probation->due = fuzzed + doubled(FIRST_SECONDS, probation);
}

void probation_note_gain(Probation *probation, double fuzzed)
{
    double bought = fmax(LEAST_SECONDS_FOR_A_GAIN, SECONDS_FOR_EACH_SPENT * (fuzzed - probation->began));
    probation->due = fmax(probation->due, fuzzed + bought);
    probation->last_gain = fuzzed;
    probation->lapses = 0;
}

bool probation_is_new(const Probation *probation, double fuzzed)
{
    return probation->lapses == 0 && fuzzed < probation->began + NEW_SECONDS;
}

bool probation_is_over(const Probation *probation, double fuzzed)
{
    return fuzzed >= probation->due;
}

double probation_end(Probation *probation)
{
    double pause = doubled(FIRST_PAUSE_SECONDS, probation);
    probation->lapses++;
    return pause;
}
