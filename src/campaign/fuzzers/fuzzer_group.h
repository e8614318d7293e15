/* The fuzzers that aafl starts. One that dies is resumed. */
#pragma once

#include "campaign/cores/core_shares.h"
#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct Fleet Fleet;

typedef struct {
    /* Once, when all are fuzzing. */
    LoopFunc began;
    /* Once: with NULL when one has reached a limit of its own, else with why one could not begin. */
    void (*ended)(const GError *error, void *data);
    void *data;
} FleetEvents;

Fleet *fleet_start(sd_event *loop, const Plan *plan, FleetEvents events, GError **error);
/* Stops them, and waits until they have written their last statistics. */
void fleet_free(Fleet *fleet);

/* Whether it took over a fuzzer from an aafl-stalld that was killed. `fleet` may be NULL. */
bool fleet_was_adopted(const Fleet *fleet);

/* For a new build of the target. The old fuzzers are gone when this returns. */
void fleet_restart(Fleet *fleet);

Demand fleet_demand(void *data);
/* The first so many fuzz, and the others rest. One that rests still runs the solutions that arrive. */
void fleet_grant(void *data, int seats);

/* The queue cycles that the fastest has finished so far, across its restarts. */
int64_t fleet_cycles(Fleet *fleet);
