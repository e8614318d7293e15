/* Decides when to survey, queues the blockers that are due, and passes on the guards that were found. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/cores/core_scheduler.h"

typedef struct Scout Scout;

typedef struct {
    /* Gets the `modules` of each survey before its blockers are used. False: drop them, as the build has changed. */
    bool (*check_modules)(json_object *modules, void *data);
    LoopFunc survey_ended;
    void *data;
} ScoutEvents;

typedef struct {
    Moment now;
    bool stalled;
    int64_t solutions; /* how many the peer directory holds */
    int64_t solved;    /* rises with those that took a blocker */
} ScoutView;

Scout *scout_new(const CampaignContext *context, Guards *guards, StallRule rule, ScoutEvents events);
void scout_free(Scout *scout);

/* A survey that is due starts once it has a core. */
Contender scout_contender(Scout *scout);
bool scout_step(Scout *scout, const ScoutView *view, GError **error);
/* When it next has something to do, unless the campaign changes first; INFINITY if never. */
double scout_deadline(const Scout *scout);

void scout_set_rule(Scout *scout, StallRule rule);
/* What it has learnt is of no use with a new build. */
void scout_forget(Scout *scout);
