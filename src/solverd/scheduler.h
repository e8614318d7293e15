/* Keeps the daemon's workers supplied with blockers. */
#pragma once

#include "base/loop.h"
#include "config/settings.h"
#include "store/store.h"

typedef struct Scheduler Scheduler;

/* Serves the campaign of `output`, or with NULL every one that this host can run. Borrows its arguments. */
Scheduler *scheduler_new(Store *store, sd_event *loop, const Settings *settings, unsigned workers, const char *output,
                         GError **error);
/* Ends the running jobs and gives their blockers back. */
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)
