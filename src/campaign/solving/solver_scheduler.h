/* Keeps the daemon's workers supplied with blockers. */
#pragma once

#include "common/config/settings.h"
#include "common/spawn/event_loop.h"
#include "db/store.h"

typedef struct SolverScheduler SolverScheduler;

typedef struct {
    unsigned workers;
    const char *output; /* the campaign to serve; NULL for every one that this host can run */
    bool supervised;    /* it shares that campaign's cores, and uses only the workers that aafl-stalld allows */
} SolverSchedulerOptions;

/* Borrows its arguments. */
SolverScheduler *solver_scheduler_new(Store *store, sd_event *loop, const Settings *settings,
                                      SolverSchedulerOptions options, GError **error);
/* Ends the running jobs and gives their blockers back. */
void solver_scheduler_free(SolverScheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SolverScheduler, solver_scheduler_free)
