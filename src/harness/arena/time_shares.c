/*
 * Time slices go by stride scheduling. A harness's weight is the square root of what its last slice gained in a second,
 * relative to the best harness's, and at least an eighth. The library's own together count as one.
 */
#include "harness/arena/time_shares.h"

#include <math.h>

#include "common/base/lists.h"

#define LEAST_WEIGHT 0.125
#define KNOWN_BRANCH_WORTH 0.1 /* Another harness covers it already, but it may lead further. */
#define NEEDED_SHARE 0.5       /* of all the time */

typedef struct {
    bool is_fuzzed;
    double rate; /* of gain, in the last slice */
} Share;

struct TimeShares {
    const GPtrArray *harnesses;
    GHashTable *by_harness; /* of Share */
    double slice_seconds, fuzzing_seconds, validation_seconds, longest_validation;
};

TimeShares *time_shares_new(const GPtrArray *harnesses, double slice_seconds)
{
    TimeShares *shares = g_new(TimeShares, 1);
    *shares = (TimeShares){.harnesses = harnesses,
                           .by_harness = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .slice_seconds = slice_seconds};
    return shares;
}

void time_shares_free(TimeShares *shares)
{
    g_hash_table_unref(shares->by_harness);
    g_free(shares);
}

static Share *share_of(const TimeShares *shares, const Harness *harness)
{
    return harness_is(harness, HARNESS_ADMITTED) ? g_hash_table_lookup(shares->by_harness, harness) : NULL;
}

bool time_shares_has_fuzzed(const TimeShares *shares, const Harness *harness)
{
    const Share *share = g_hash_table_lookup(shares->by_harness, harness);
    return share && share->is_fuzzed;
}

/* A newcomer starts level with the harness whose turn it is. The library's own come one in each round. */
static void admit_newcomers(TimeShares *shares, const GPtrArray *ready)
{
    double now = INFINITY, own_waiting = 0;
    each_of (Harness, harness, shares->harnesses) {
        const Share *share = share_of(shares, harness);
        now = share ? MIN(now, harness->virtual_time) : now;
        own_waiting += share && !share->is_fuzzed && harness_is_own(harness);
    }
    now = isfinite(now) ? now : 0;
    each_of (Harness, harness, ready) {
        if (share_of(shares, harness))
            continue;
        g_hash_table_insert(shares->by_harness, harness, g_new0(Share, 1));
        harness->virtual_time = now + (harness_is_own(harness) ? own_waiting++ * shares->slice_seconds : 0);
    }
}

static double turn_of(const TimeShares *shares, const Harness *harness)
{
    return harness_is_own(harness) || time_shares_has_fuzzed(shares, harness) ? harness->virtual_time : -1;
}

Harness *time_shares_choose(TimeShares *shares, const GPtrArray *ready)
{
    admit_newcomers(shares, ready);
    Harness *chosen = NULL;
    each_of (Harness, harness, ready)
        if (!chosen || turn_of(shares, harness) < turn_of(shares, chosen))
            chosen = harness;
    return chosen;
}

void time_shares_note_slice(TimeShares *shares, Harness *harness, double seconds, size_t gain, size_t new_branches)
{
    Share *share = g_hash_table_lookup(shares->by_harness, harness);
    share->is_fuzzed = true;
    share->rate = ((double)new_branches + KNOWN_BRANCH_WORTH * (double)(gain - new_branches)) /
                  MAX(seconds, shares->slice_seconds);
    shares->fuzzing_seconds += seconds;
    double best = share->rate, own_count = 0;
    each_of (Harness, other, shares->harnesses) {
        const Share *its = share_of(shares, other);
        best = its ? MAX(best, its->rate) : best;
        own_count += its && harness_is_own(other);
    }
    double weight = best > 0 ? MAX(sqrt(share->rate / best), LEAST_WEIGHT) : 1;
    harness->virtual_time += seconds / weight * (harness_is_own(harness) ? MAX(own_count, 1) : 1);
}

void time_shares_note_validation(TimeShares *shares, double seconds)
{
    shares->validation_seconds += seconds;
    shares->longest_validation = MAX(shares->longest_validation, seconds);
}

bool time_shares_expects(const TimeShares *shares, double branches)
{
    each_of (Harness, harness, shares->harnesses)
        if (harness_is(harness, HARNESS_ADMITTED) && !harness_is_own(harness) &&
            (!time_shares_has_fuzzed(shares, harness) ||
             share_of(shares, harness)->rate * shares->slice_seconds >= MAX(branches, 1)))
            return true;
    return false;
}

bool time_shares_allows_validation(const TimeShares *shares, bool needs, double seconds_left)
{
    double all = shares->validation_seconds + shares->fuzzing_seconds + seconds_left;
    return shares->validation_seconds <= MAX(shares->fuzzing_seconds, needs ? NEEDED_SHARE * all : 0);
}

bool time_shares_fits_validation(const TimeShares *shares, double seconds_left)
{
    return seconds_left > shares->longest_validation;
}
