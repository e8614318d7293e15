/* Keeps the daemon's workers supplied with blockers. */
#pragma once

#include "common/config/settings.h"
#include "common/spawn/event_loop.h"
#include "db/store.h"

typedef struct Scheduler Scheduler;

typedef struct {
    unsigned workers;
    const char *output; /* the campaign to serve; NULL for every one that this host can run */
    bool supervised;    /* it shares that campaign's cores, and uses only the workers that aafl-stalld allows */
} SchedulerOptions;

/* Borrows its arguments. */
Scheduler *scheduler_new(Store *store, sd_event *loop, const Settings *settings, SchedulerOptions options,
                         GError **error);
/* Ends the running jobs and gives their blockers back. */
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)
