/* Asks each part of a campaign what it could do, and tells it on how many cores. */
#pragma once

#include "campaign/cores/campaign_context.h"

/* With `data` NULL, there is no such work. */
typedef struct {
    Demand (*demand)(void *data);
    void (*grant)(void *data, int cores);
    void *data;
    bool renews; /* it fills a seat again without asking, so it is granted only those that it has earned */
} CoreConsumer;

typedef struct CoreScheduler CoreScheduler;

CoreScheduler *core_scheduler_new(const CampaignContext *context, const CoreConsumer consumers[ACTIVITIES]);
void core_scheduler_free(CoreScheduler *scheduler);

/* Some part's demand may have changed. While several contend, it also comes round by itself. */
void core_scheduler_divide_soon(CoreScheduler *scheduler);
