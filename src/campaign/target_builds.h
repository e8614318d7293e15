/* Tells when a campaign's program, libraries or CmpLog binary have been rebuilt. */
#pragma once

#include "campaign/cores/campaign_context.h"
#include "campaign/observe/build_watch.h"

typedef struct {
    const CampaignContext *context;
    BuildWatch *target, *cmplog;
    bool under_way; /* at the last poll, a file was missing or still changing */
} TargetBuilds;

enum rebuilt { REBUILT_NOTHING, REBUILT_CMPLOG, REBUILT_TARGET };

/* Borrows the context, whose store need not be open yet. */
TargetBuilds target_builds_new(const CampaignContext *context);
void target_builds_clear(TargetBuilds *builds);

/* Reports each finished build once. The target counts as rebuilt only if its hashes differ from those in the store. */
bool target_builds_poll(TargetBuilds *builds, enum rebuilt *rebuilt, GError **error);
/*
 * Whether the `modules` that a survey saw are those of the current build, which are watched from then on. If their
 * hashes show a new build, *rebuilt says so.
 */
bool target_builds_check_modules(TargetBuilds *builds, json_object *modules, enum rebuilt *rebuilt);
