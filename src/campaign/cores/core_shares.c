/*
 * Work is "proven" while it gains more edges for each second than the fuzzers do. Proven work shares the cores with the
 * fuzzers by weighted fair queueing. Unproven work is paid from a token bucket, and queues for the tokens in the same
 * way. A core that no proven work wants costs no tokens.
 */
#include "campaign/cores/core_shares.h"

#include <math.h>

/*
 * The least weight, as a part of the best source's. Fuzzers that are outdone keep a tenth, with which to show that they
 * have caught up.
 */
#define LEAST_WEIGHT (1.0 / 9)
/*
 * Solving is no substitute for fuzzing, as fuzzing behind guards is. A fuzzer gains in bursts, between stages that take
 * many seconds, so on a tenth of the time it would seldom get to show its rate.
 */
#define FUZZERS_WEIGHT_BESIDE_SOLVING 0.5
#define URGENT_WEIGHT 4.0
/* The fuzzers are taken to be about to gain this many edges; a quiet spell is no proof that they have finished. */
#define EDGES_IN_DOUBT 1.0
/* Other work is taken to have spent this much more; one early success is no proof of a rate. */
#define SECONDS_IN_DOUBT 1.0
/* Edges come ever more rarely, so the memory of them grows with the campaign's age. */
#define LEAST_HALF_LIFE_SECONDS 5.0
#define MOST_HALF_LIFE_SECONDS 3600.0
#define HALF_LIVES_IN_AGE 2
#define MOST_CREDIT 2.5
#define MOST_DEBT 120.0
#define DEBT_KEPT_WHEN_URGENT 0.125
/* The token bucket holds what accrues in this time. A job that asks for more starts once the bucket is full. */
#define SAVING_SECONDS 600.0
/* Urgent work passes routine work that is saving up only until it owes this much more. */
#define MOST_DEBT_WHEN_PASSING 1.0
/* A slice that lasts longer shows that the daemon was held up. */
#define LONGEST_SLICE_SECONDS 2.0

static const struct {
    enum source source;
    double part; /* of the source's weight, for routine work */
} activities[ACTIVITIES] = {
    /* A repair that is not urgent seldom gains anything. */
    [ACTIVITY_REPAIR] = {SOURCE_BEHIND_GUARDS, 0.25},
    [ACTIVITY_MARKER] = {SOURCE_FUZZING, 1},
    /* Crashes are what the fuzzers are run for. Their part is one of all the other proven work. */
    [ACTIVITY_TRIAGE] = {SOURCE_FUZZING, 1.0 / 3},
    [ACTIVITY_QUICK_PASS] = {SOURCE_QUICK_PASS, 1},
    [ACTIVITY_SURVEY] = {SOURCE_SOLVING, 1},
    [ACTIVITY_SOLVE] = {SOURCE_SOLVING, 1},
    [ACTIVITY_FUZZ_PATCHED] = {SOURCE_BEHIND_GUARDS, 1},
    [ACTIVITY_UNCOVERED] = {SOURCE_LLM, 1},
    [ACTIVITY_CENSUS] = {SOURCE_REPORTING, 0.25},
    [ACTIVITY_FUZZ] = {SOURCE_FUZZING, 1},
};

static double fading(const Shares *shares, double seconds)
{
    double half_life = (shares->now - shares->started) / HALF_LIVES_IN_AGE;
    return exp2(-seconds / fmin(fmax(half_life, LEAST_HALF_LIFE_SECONDS), MOST_HALF_LIFE_SECONDS));
}

void shares_credit(Shares *shares, enum source source, double edges, double age)
{
    shares->edges[source] = fmax(shares->edges[source] + edges * fading(shares, age), 0);
}

static double rate_of(const Shares *shares, enum source source)
{
    if (source == SOURCE_FUZZING)
        return (shares->edges[source] + EDGES_IN_DOUBT) / (shares->seconds[source] + SHARES_SLICE_SECONDS);
    return shares->edges[source] / (shares->seconds[source] + SECONDS_IN_DOUBT);
}

static bool is_ahead(const Shares *shares, enum source source)
{
    return rate_of(shares, source) > rate_of(shares, SOURCE_FUZZING);
}

/* Of the sources other than the fuzzers. */
static double best_rate(const Shares *shares)
{
    double best = 0;
    for (int source = SOURCE_FUZZING + 1; source < SOURCES; source++)
        best = fmax(best, rate_of(shares, source));
    return best;
}

bool shares_fuzzers_lead(const Shares *shares)
{
    return best_rate(shares) <= rate_of(shares, SOURCE_FUZZING);
}

static double part_of(const Shares *shares, enum activity activity)
{
    return shares->demands[activity].urgent ? 1 : activities[activity].part;
}

static double weight_by_source(const Shares *shares, enum activity activity)
{
    if (!shares->proven[activity])
        return shares->demands[activity].urgent ? URGENT_WEIGHT : activities[activity].part;
    /* The activities of one source divide its weight. */
    enum source source = activities[activity].source;
    double parts = part_of(shares, activity);
    for (int other = 0; other < ACTIVITIES; other++)
        if (other != (int)activity && other != ACTIVITY_TRIAGE && activities[other].source == source &&
            shares->demands[other].wanted > 0)
            parts += part_of(shares, other);
    double best = best_rate(shares);
    double weight = source != SOURCE_FUZZING && best > 0 ? rate_of(shares, source) / best : 0;
    if (source == SOURCE_FUZZING && !shares_fuzzers_lead(shares) && rate_of(shares, SOURCE_BEHIND_GUARDS) < best)
        weight = FUZZERS_WEIGHT_BESIDE_SOLVING;
    return fmax(weight, LEAST_WEIGHT) * part_of(shares, activity) / parts;
}

static double weight_of(const Shares *shares, enum activity activity)
{
    if (activity != ACTIVITY_TRIAGE)
        return weight_by_source(shares, activity);
    double others = 0;
    for (int other = 0; other < ACTIVITIES; other++)
        if (other != ACTIVITY_TRIAGE && shares->proven[other] && shares->demands[other].wanted > 0)
            others += weight_by_source(shares, other);
    return part_of(shares, activity) * (others > 0 ? others : LEAST_WEIGHT);
}

static void charge_debts(Shares *shares, double elapsed)
{
    double least_debt[2] = {INFINITY, INFINITY};
    for (int i = 0; i < ACTIVITIES; i++) {
        shares->debts[i] += shares->granted[i] * elapsed / weight_of(shares, i);
        if (shares->granted[i] < shares->demands[i].wanted)
            least_debt[shares->proven[i]] = fmin(least_debt[shares->proven[i]], shares->debts[i]);
    }
    for (int i = 0; i < ACTIVITIES; i++) {
        /* If nobody had to wait, nobody owes anything. */
        double least = least_debt[shares->proven[i]];
        shares->debts[i] = isfinite(least) ? fmin(fmax(shares->debts[i] - least, -MOST_CREDIT), MOST_DEBT) : 0;
    }
}

static double most_tokens(const Shares *shares)
{
    return SHARES_UNPROVEN * shares->cores * SAVING_SECONDS;
}

static void charge_tokens(Shares *shares, double elapsed)
{
    int unproven = 0, displaced = 0;
    for (int i = 0; i < ACTIVITIES; i++) {
        if (shares->proven[i])
            displaced += shares->demands[i].wanted - shares->granted[i];
        else
            unproven += shares->granted[i];
    }
    double income = (shares->stalled ? SHARES_UNPROVEN_IN_STALL : SHARES_UNPROVEN) * shares->cores;
    shares->tokens = fmin(shares->tokens + (income - fmin(unproven, displaced)) * elapsed, most_tokens(shares));
}

CoreUsage shares_usage(const Shares *shares, double now)
{
    int fuzzers = shares->granted[ACTIVITY_FUZZ], others = -fuzzers;
    for (int i = 0; i < ACTIVITIES; i++)
        others += shares->granted[i];
    double elapsed = now - shares->now, waiting = fmax(shares->demands[ACTIVITY_FUZZ].wanted - fuzzers, 0);
    return (CoreUsage){shares->used.fuzzers + fuzzers * elapsed, shares->used.others + others * elapsed,
                       shares->used.taken + fmin(waiting, others) * elapsed};
}

bool shares_are_contended(const Shares *shares)
{
    for (int i = 0; i < ACTIVITIES; i++)
        if (i != ACTIVITY_FUZZ && shares->demands[i].wanted > 0)
            return true;
    return false;
}

static double chargeable_seconds(const Shares *shares, double now)
{
    double elapsed = now - shares->now;
    return elapsed > LONGEST_SLICE_SECONDS && shares_are_contended(shares) ? SHARES_SLICE_SECONDS : elapsed;
}

double shares_seconds_since(const Shares *shares, double began, double now)
{
    return shares->clock - began + chargeable_seconds(shares, now);
}

static void charge(Shares *shares, double now)
{
    shares->used = shares_usage(shares, now);
    double elapsed = now - shares->now, charged = chargeable_seconds(shares, now);
    shares->clock += charged;
    charge_debts(shares, charged);
    charge_tokens(shares, charged);
    /* Fuzzers go on gaining edges while the daemon is held up. */
    for (int i = 0; i < ACTIVITIES; i++) {
        bool is_fuzzer = i == ACTIVITY_FUZZ || i == ACTIVITY_FUZZ_PATCHED;
        shares->seconds[activities[i].source] += shares->granted[i] * (is_fuzzer ? elapsed : charged);
    }
    /* The fuzzers of a joined campaign have cores of their own. */
    if (shares->demands[ACTIVITY_FUZZ].wanted == 0)
        shares->seconds[SOURCE_FUZZING] += shares->cores * elapsed;
    for (int source = 0; source < SOURCES; source++) {
        shares->edges[source] *= fading(shares, elapsed);
        shares->seconds[source] *= fading(shares, elapsed);
    }
    shares->now = now;
}

/* The activity that would owe the least with one more core; negative if none wants one. */
static int next_in_line(const Shares *shares, const int granted[ACTIVITIES], bool proven, bool only_urgent)
{
    int next = -1;
    double least = INFINITY;
    for (int i = 0; i < ACTIVITIES; i++) {
        const Demand *demand = &shares->demands[i];
        double debt = shares->debts[i] + granted[i] * SHARES_SLICE_SECONDS / weight_of(shares, i);
        if (shares->proven[i] == proven && granted[i] < demand->wanted && (demand->urgent || !only_urgent) &&
            debt < least) {
            next = i;
            least = debt;
        }
    }
    return next;
}

static double price_of(const Shares *shares, enum activity activity)
{
    return fmin(fmax(shares->demands[activity].seconds, SHARES_SLICE_SECONDS), most_tokens(shares));
}

/* Routine work does not pass the next in line, or short jobs would keep a long one from ever saving up. */
static int next_affordable(const Shares *shares, const int granted[ACTIVITIES], double *tokens)
{
    for (int only_urgent = 0; only_urgent < 2; only_urgent++) {
        int next = next_in_line(shares, granted, false, only_urgent);
        if (next < 0 || (only_urgent && shares->debts[next] > MOST_DEBT_WHEN_PASSING))
            break;
        if (*tokens + shares->demands[next].urgent * SHARES_ADVANCE_SECONDS * shares->cores >= price_of(shares, next)) {
            *tokens -= price_of(shares, next);
            return next;
        }
    }
    return -1;
}

static void allocate(const Shares *shares, int free, int granted[ACTIVITIES])
{
    double tokens = shares->tokens;
    for (int i = 0; i < ACTIVITIES; i++)
        tokens -= shares->proven[i] ? 0 : granted[i] * price_of(shares, i);
    for (; free > 0; free--) {
        int next = next_affordable(shares, granted, &tokens);
        next = next >= 0 ? next : next_in_line(shares, granted, true, false);
        next = next >= 0 ? next : next_in_line(shares, granted, false, false);
        if (next < 0)
            return;
        granted[next]++;
    }
}

void shares_divide(Shares *shares, const Demand demands[ACTIVITIES], double now)
{
    charge(shares, now);
    int free = shares->cores;
    for (int i = 0; i < ACTIVITIES; i++) {
        bool proven = activities[i].source == SOURCE_FUZZING || is_ahead(shares, activities[i].source);
        if (proven != shares->proven[i])
            shares->debts[i] = 0;
        else if (demands[i].urgent && !shares->demands[i].urgent)
            shares->debts[i] = fmin(shares->debts[i], DEBT_KEPT_WHEN_URGENT * shares->debts[i]);
        shares->proven[i] = proven;
        shares->demands[i] = demands[i];
        shares->granted[i] = demands[i].held;
        shares->earned[i] = 0;
        free -= demands[i].held;
    }
    allocate(shares, free, shares->granted);
    allocate(shares, shares->cores, shares->earned);
}
