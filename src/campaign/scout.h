/* Decides when to survey, and queues the blockers that are due. */
#pragma once

#include "campaign/context.h"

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
} ScoutView;

Scout *scout_new(const CampaignContext *context, StallRule rule, double poll_seconds, ScoutEvents events);
void scout_free(Scout *scout);

bool scout_step(Scout *scout, const ScoutView *view, GError **error);
/* When it next has something to do, unless the campaign changes first; INFINITY if never. */
double scout_deadline(const Scout *scout);

/* What it has learnt is of no use with a new build. */
void scout_forget(Scout *scout);
