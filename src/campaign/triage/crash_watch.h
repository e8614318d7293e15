/* Announces each new file in the crashes/ of a campaign's instances. It needs no database. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"

typedef struct CrashWatch CrashWatch;

/* Borrows its arguments. The crashes that a campaign had before it was first watched are not announced. */
CrashWatch *crash_watch_new(sd_event *loop, const Plan *plan, const Settings *settings);
/* Looks for new crashes once more. */
void crash_watch_free(CrashWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CrashWatch, crash_watch_free)
