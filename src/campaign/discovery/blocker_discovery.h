/* Decides when to survey, queues the blockers that are due, and passes on the guards that were found. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/cores/core_scheduler.h"

typedef struct Discovery Discovery;

typedef struct {
    /*
     * Gets the `modules` of each survey before its blockers are used. If it returns false, the build has changed and
     * the blockers are dropped.
     */
    bool (*check_modules)(json_object *modules, void *data);
    LoopFunc survey_ended;
    void *data;
} DiscoveryEvents;

typedef struct {
    Moment now;
    bool stalled;
    int64_t solutions; /* how many the peer directory holds */
    int64_t solved;    /* rises with each solution of a blocker */
} DiscoveryView;

Discovery *discovery_new(const CampaignContext *context, BypassedGuards *guards, StallRule rule,
                         DiscoveryEvents events);
void discovery_free(Discovery *discovery);

/* A survey that is due starts once it has a core. */
CoreConsumer discovery_core_consumer(Discovery *discovery);
bool discovery_step(Discovery *discovery, const DiscoveryView *view, GError **error);
/* When discovery_step() next has something to do, unless the campaign changes first; INFINITY if never. */
double discovery_deadline(const Discovery *discovery);

void discovery_set_rule(Discovery *discovery, StallRule rule);
/* Drops what the surveys have found, which is of no use with a new build. */
void discovery_forget(Discovery *discovery);
