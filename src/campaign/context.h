/* What the parts of a running campaign share. They borrow it. */
#pragma once

#include "base/loop.h"
#include "campaign/gains.h"
#include "campaign/observer.h"
#include "campaign/plan.h"
#include "campaign/shares.h"
#include "config/settings.h"
#include "store/store.h"

typedef struct {
    sd_event *loop;
    const Plan *plan;
    const Settings *settings;
    Store *store;
    int64_t id; /* of the campaign in the store */
    Observer *observer;
    Shares *shares;
    Gains *gains;  /* the injector's */
    LoopFunc wake; /* for a part whose demand for cores has changed */
    void *wake_data;
} CampaignContext;
