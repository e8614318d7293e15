#include "campaign/shares.h"

#include <math.h>

/* Relative to the best source: what keeps a barren one in the race, and what urgent work gets. */
#define LEAST_WEIGHT 0.125
#define URGENT_WEIGHT 0.75
/* Finds come ever more rarely, so the memory of them grows with the campaign's age. */
#define LEAST_HALF_LIFE_SECONDS 3.0
#define MOST_HALF_LIFE_SECONDS 3600.0
#define HALF_LIVES_IN_AGE 8
#define MOST_CREDIT 0.5
#define MOST_DEBT 120.0
#define MOST_URGENT_DEBT 2.0

static const enum source source_of[ACTIVITIES] = {
    [ACTIVITY_REPAIR] = SOURCE_BEHIND_GUARDS,  [ACTIVITY_MARKER] = SOURCE_FUZZING,
    [ACTIVITY_SURVEY] = SOURCE_SOLVING,        [ACTIVITY_SOLVE] = SOURCE_SOLVING,
    [ACTIVITY_EXPLORE] = SOURCE_BEHIND_GUARDS, [ACTIVITY_FUZZ] = SOURCE_FUZZING,
};

/* Finds that each is taken to have made, so that one which has had little time looks promising. */
static const double benefit_of_doubt[SOURCES] = {
    [SOURCE_FUZZING] = 0.5, [SOURCE_BEHIND_GUARDS] = 1, [SOURCE_SOLVING] = 0.25};

void shares_credit(Shares *shares, enum source source, double finds)
{
    shares->finds[source] = fmax(shares->finds[source] + finds, 0);
}

static double rate_of(const Shares *shares, enum source source)
{
    return (shares->finds[source] + benefit_of_doubt[source]) / (shares->seconds[source] + 1);
}

static double weight_of(const Shares *shares, enum activity activity)
{
    double best = 0, own = rate_of(shares, source_of[activity]);
    for (int other = 0; other < ACTIVITIES; other++)
        best = fmax(best, shares->demands[other].wanted > 0 ? rate_of(shares, source_of[other]) : own);
    return fmax(own / fmax(best, own), shares->demands[activity].urgent ? URGENT_WEIGHT : LEAST_WEIGHT);
}

static void charge(Shares *shares, double now)
{
    double elapsed = now - shares->now, neediest = INFINITY;
    for (int i = 0; i < ACTIVITIES; i++) {
        shares->debts[i] += shares->seats[i] * elapsed / weight_of(shares, i);
        if (shares->seats[i] < shares->demands[i].wanted)
            neediest = fmin(neediest, shares->debts[i]);
    }
    double half_life =
        fmin(fmax((now - shares->started) / HALF_LIVES_IN_AGE, LEAST_HALF_LIFE_SECONDS), MOST_HALF_LIFE_SECONDS);
    for (int i = 0; i < ACTIVITIES; i++) {
        /* If nobody had to wait, nobody owes anything. */
        shares->debts[i] = isfinite(neediest) ? fmin(fmax(shares->debts[i] - neediest, -MOST_CREDIT), MOST_DEBT) : 0;
        shares->seconds[source_of[i]] += shares->seats[i] * elapsed;
    }
    for (int source = 0; source < SOURCES; source++) {
        shares->finds[source] *= exp2(-elapsed / half_life);
        shares->seconds[source] *= exp2(-elapsed / half_life);
    }
    shares->now = now;
}

/* -1 if all have what they want. */
static int next_in_line(const Shares *shares)
{
    int best = -1;
    double least = INFINITY;
    for (int i = 0; i < ACTIVITIES; i++) {
        double debt = shares->debts[i] + shares->seats[i] * SHARES_SLICE_SECONDS / weight_of(shares, i);
        if (shares->seats[i] < shares->demands[i].wanted && debt < least) {
            best = i;
            least = debt;
        }
    }
    return best;
}

void shares_divide(Shares *shares, const Demand demands[ACTIVITIES], double now)
{
    charge(shares, now);
    int free = shares->cores;
    for (int i = 0; i < ACTIVITIES; i++) {
        shares->demands[i] = demands[i];
        shares->seats[i] = demands[i].held;
        free -= demands[i].held;
        if (demands[i].urgent)
            shares->debts[i] = fmin(shares->debts[i], MOST_URGENT_DEBT);
    }
    for (int next; free > 0 && (next = next_in_line(shares)) >= 0; free--)
        shares->seats[next]++;
}
