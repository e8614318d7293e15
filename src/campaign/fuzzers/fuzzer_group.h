/* The fuzzers that aafl starts. One that dies is resumed. */
#pragma once

#include "campaign/cores/core_shares.h"
#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct FuzzerGroup FuzzerGroup;

typedef struct {
    /* Once, when all are fuzzing. */
    LoopFunc began;
    /* Once: with NULL when one has reached a limit of its own, else with why one could not begin. */
    void (*ended)(const GError *error, void *data);
    void *data;
} FuzzerGroupEvents;

FuzzerGroup *fuzzer_group_start(sd_event *loop, const Plan *plan, FuzzerGroupEvents events, GError **error);
/* Stops them, and waits until they have written their last statistics. */
void fuzzer_group_free(FuzzerGroup *group);

/* Whether the `began` event has come. `group` may be NULL. */
bool fuzzer_group_has_begun(const FuzzerGroup *group);
/* Whether it took over a fuzzer from an aafl-stalld that was killed. `fleet` may be NULL. */
bool fuzzer_group_was_adopted(const FuzzerGroup *group);

/* For a new build of the target. The old fuzzers are gone when this returns. */
void fuzzer_group_restart(FuzzerGroup *group);

Demand fuzzer_group_demand(void *data);
/* The first so many fuzz, and the others rest. One that rests still runs the solutions that arrive. */
void fuzzer_group_grant(void *data, int cores);

/* The queue cycles that the fastest has finished so far, across its restarts. */
int64_t fuzzer_group_cycles(FuzzerGroup *group);
