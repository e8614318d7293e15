/* How a run divides its time among its harnesses, and between writing and fuzzing them. */
#pragma once

#include "harness/records/harness_record.h"

typedef struct TimeShares TimeShares;

/* Borrows the run's list of harnesses. */
TimeShares *time_shares_new(const GPtrArray *harnesses, double slice_seconds);
void time_shares_free(TimeShares *shares);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimeShares, time_shares_free)

/* Which of the admitted harnesses in `ready` gets the next time slice; NULL if there is none. */
Harness *time_shares_choose(TimeShares *shares, const GPtrArray *ready);
/* After a slice that found `gain` branches for the harness, of which no other harness had `new_branches`. */
void time_shares_note_slice(TimeShares *shares, Harness *harness, double seconds, size_t gain, size_t new_branches);
void time_shares_note_validation(TimeShares *shares, double seconds);
/* Whether it has had a slice since this daemon started. */
bool time_shares_has_fuzzed(const TimeShares *shares, const Harness *harness);
/* Whether some generated harness may be expected to add that many branches in its next slice. */
bool time_shares_expects(const TimeShares *shares, double branches);
/* Whether a validation may have the only core. The harnesses that a run `needs` may get ahead of fuzzing. */
bool time_shares_allows_validation(const TimeShares *shares, bool needs, double seconds_left);
/* Whether a validation would probably end in time. */
bool time_shares_fits_validation(const TimeShares *shares, double seconds_left);
