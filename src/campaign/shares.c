#include "campaign/shares.h"

#include <math.h>

#define LEAST_WEIGHT 0.1 /* of the best, to keep a barren source in the race */
#define URGENT_BENEFIT 8
/* Finds come ever more rarely, so the memory of them grows with the campaign's age. */
#define LEAST_HALF_LIFE_SECONDS 3.0
#define MOST_HALF_LIFE_SECONDS 3600.0
#define HALF_LIVES_IN_AGE 4
#define MOST_CREDIT 0.5
#define MOST_DEBT 120.0
#define DEBT_KEPT_WHEN_URGENT 0.125

static const enum source source_of[ACTIVITIES] = {
    [ACTIVITY_REPAIR] = SOURCE_BEHIND_GUARDS,  [ACTIVITY_MARKER] = SOURCE_FUZZING,
    [ACTIVITY_SURVEY] = SOURCE_SOLVING,        [ACTIVITY_SOLVE] = SOURCE_SOLVING,
    [ACTIVITY_EXPLORE] = SOURCE_BEHIND_GUARDS, [ACTIVITY_FUZZ] = SOURCE_FUZZING,
};

/* Finds that each is taken to have made, so that one which has had little time looks promising. */
static const double benefit_of_doubt[SOURCES] = {
    [SOURCE_FUZZING] = 0.5, [SOURCE_BEHIND_GUARDS] = 2, [SOURCE_SOLVING] = 0.25};

/* A forced copy has nearly all the code of the original, so its fuzzers would also make most of the campaign's finds.
 */
static const double worth[SOURCES] = {[SOURCE_FUZZING] = 1, [SOURCE_BEHIND_GUARDS] = 4, [SOURCE_SOLVING] = 1};

void shares_credit(Shares *shares, enum source source, double finds)
{
    shares->finds[source] = fmax(shares->finds[source] + worth[source] * finds, 0);
}

static double rate_of(const Shares *shares, enum activity activity)
{
    enum source source = source_of[activity];
    double benefit = benefit_of_doubt[source] * (shares->demands[activity].urgent ? URGENT_BENEFIT : 1);
    return (shares->finds[source] + benefit) / (shares->seconds[source] + 1);
}

static double weight_of(const Shares *shares, enum activity activity)
{
    double own = rate_of(shares, activity), best = own;
    for (int other = 0; other < ACTIVITIES; other++)
        best = fmax(best, shares->demands[other].wanted > 0 ? rate_of(shares, other) : 0);
    /* Surveys and attempts divide their source's weight. A repair that is not urgent seldom gains anything. */
    bool divided = source_of[activity] == SOURCE_SOLVING && shares->demands[ACTIVITY_SURVEY].wanted > 0 &&
                   shares->demands[ACTIVITY_SOLVE].wanted > 0;
    double part = divided ? 0.5 : activity == ACTIVITY_REPAIR && !shares->demands[activity].urgent ? 0.25 : 1;
    return part * fmax(own / best, LEAST_WEIGHT);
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

/* Gives each free core in turn to the activity that would then owe the least. */
static void deal(const Shares *shares, int free, int seats[ACTIVITIES])
{
    for (; free > 0; free--) {
        int next = -1;
        double least = INFINITY;
        for (int i = 0; i < ACTIVITIES; i++) {
            double debt = shares->debts[i] + seats[i] * SHARES_SLICE_SECONDS / weight_of(shares, i);
            if (seats[i] < shares->demands[i].wanted && debt < least) {
                next = i;
                least = debt;
            }
        }
        if (next < 0)
            return;
        seats[next]++;
    }
}

void shares_divide(Shares *shares, const Demand demands[ACTIVITIES], double now)
{
    charge(shares, now);
    int free = shares->cores;
    for (int i = 0; i < ACTIVITIES; i++) {
        if (demands[i].urgent && !shares->demands[i].urgent)
            shares->debts[i] = fmin(shares->debts[i], DEBT_KEPT_WHEN_URGENT * shares->debts[i]);
        shares->demands[i] = demands[i];
        shares->seats[i] = demands[i].held;
        shares->earned[i] = 0;
        free -= demands[i].held;
    }
    deal(shares, free, shares->seats);
    deal(shares, shares->cores, shares->earned);
}
