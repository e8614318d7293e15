/* Asks each part of a campaign how many cores it could use, and tells it how many it gets. */
#pragma once

#include "campaign/cores/campaign_context.h"

/* A part that needs cores. If `data` is NULL, the campaign has no such part. */
typedef struct {
    Demand (*demand)(void *data);
    void (*grant)(void *data, int cores);
    void *data;
    bool renews; /* it starts its next job without asking, so it is granted only the cores that it has earned */
} CoreConsumer;

typedef struct CoreScheduler CoreScheduler;

CoreScheduler *core_scheduler_new(const CampaignContext *context, const CoreConsumer consumers[ACTIVITIES]);
void core_scheduler_free(CoreScheduler *scheduler);

/*
 * Call it when some part's demand may have changed. While parts compete, the cores are also divided at each time slice.
 */
void core_scheduler_divide_soon(CoreScheduler *scheduler);
