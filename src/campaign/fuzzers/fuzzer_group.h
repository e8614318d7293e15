/* A group of afl-fuzz instances that aafl starts for one plan. A fuzzer that dies is resumed. */
#pragma once

#include "campaign/cores/core_shares.h"
#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct FuzzerGroup FuzzerGroup;

typedef struct {
    /* Called once, when all fuzzers are fuzzing. */
    LoopFunc began;
    /* Called once: with NULL when a fuzzer has reached a limit of its own, or else with why one could not begin. */
    void (*ended)(const GError *error, void *data);
    void *data;
} FuzzerGroupEvents;

FuzzerGroup *fuzzer_group_start(sd_event *loop, const Plan *plan, FuzzerGroupEvents events, GError **error);
/* Stops the fuzzers, and waits until they have written their last statistics. */
void fuzzer_group_free(FuzzerGroup *group);

/* Whether the `began` event has come. `group` may be NULL. */
bool fuzzer_group_has_begun(const FuzzerGroup *group);
/* Whether the group took over a fuzzer from an aafl-stalld that was killed. `group` may be NULL. */
bool fuzzer_group_was_adopted(const FuzzerGroup *group);

/* For a new build of the target. The old fuzzers are gone when this returns. */
void fuzzer_group_restart(FuzzerGroup *group);

Demand fuzzer_group_demand(void *data);
/* The first `cores` fuzzers run, and the others pause. A paused fuzzer still runs the solutions that arrive. */
void fuzzer_group_grant(void *data, int cores);

/* The queue cycles that the fastest fuzzer has finished so far, across its restarts. */
int64_t fuzzer_group_cycles(FuzzerGroup *group);
