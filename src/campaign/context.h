/* What the parts of a running campaign share. They borrow it. */
#pragma once

#include "base/loop.h"
#include "campaign/observer.h"
#include "campaign/plan.h"
#include "store/store.h"

typedef struct {
    sd_event *loop;
    const Plan *plan;
    Store *store;
    int64_t id; /* of the campaign in the store */
    Observer *observer;
} CampaignContext;
