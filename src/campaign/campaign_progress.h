/* Keeps the database, the service manager and the user informed of how a campaign is doing. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    double started, last_beat, last_line, last_status;
    char *stall_reason; /* NULL unless stalled */
    bool fuzzer_gone;
    int64_t measured_edges; /* gains_edges() at the last heartbeat */
    CoreUsage recorded;     /* likewise */
} Progress;

void progress_log_start(const Plan *plan);
/* Call it at least every STORE_HEARTBEAT_SECONDS. With `at_once` it writes to the store even if it did a moment ago. */
bool progress_report(Progress *progress, const CampaignContext *context, const StallClock *clock, bool at_once,
                     GError **error);
/* When a report would have news for the timeline; INFINITY if that is not foreseen. */
double progress_deadline(const Progress *progress, const CampaignContext *context);
/* With LOG_DIR set, writes the closing report there. */
void progress_leave_report(const CampaignContext *context);
void progress_clear(Progress *progress);
