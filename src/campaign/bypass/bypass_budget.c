#include "campaign/bypass/bypass_budget.h"

#include <math.h>

#define NEW_SECONDS 5.0
#define FIRST_SECONDS 30.0
/* Gains come ever more rarely, so each buys a multiple of the time that it took. */
#define LEAST_SECONDS_FOR_A_GAIN 120.0
#define SECONDS_FOR_EACH_SPENT 2
#define FIRST_PAUSE_SECONDS 600.0
#define MOST_DOUBLINGS 7

static double doubled(double seconds, const BypassBudget *budget)
{
    return ldexp(seconds, (int)fmin(budget->fruitless_tries, MOST_DOUBLINGS));
}

void bypass_budget_begin(BypassBudget *budget, double fuzzed)
{
    budget->began = budget->last_gain = fuzzed;
    budget->due = fuzzed + doubled(FIRST_SECONDS, budget);
}

void bypass_budget_note_gain(BypassBudget *budget, double fuzzed)
{
    double bought = fmax(LEAST_SECONDS_FOR_A_GAIN, SECONDS_FOR_EACH_SPENT * (fuzzed - budget->began));
    budget->due = fmax(budget->due, fuzzed + bought);
    budget->last_gain = fuzzed;
    budget->fruitless_tries = 0;
}

bool bypass_budget_is_new(const BypassBudget *budget, double fuzzed)
{
    return budget->fruitless_tries == 0 && fuzzed < budget->began + NEW_SECONDS;
}

bool bypass_budget_is_spent(const BypassBudget *budget, double fuzzed)
{
    return fuzzed >= budget->due;
}

double bypass_budget_end(BypassBudget *budget)
{
    double pause = doubled(FIRST_PAUSE_SECONDS, budget);
    budget->fruitless_tries++;
    return pause;
}
