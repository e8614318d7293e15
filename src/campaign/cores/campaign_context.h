/* What the parts of a running campaign share. They borrow it. */
#pragma once

#include "campaign/cores/core_shares.h"
#include "campaign/observe/edge_gains.h"
#include "campaign/observe/queue_observer.h"
#include "campaign/setup/campaign_plan.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"
#include "db/store.h"

typedef struct {
    sd_event *loop;
    const Plan *plan;
    const Settings *settings;
    Store *store;
    int64_t id; /* of the campaign in the store */
    Observer *observer;
    Shares *shares;
    Gains *gains;  /* owned by the import tracker */
    LoopFunc wake; /* for a part whose demand for cores has changed */
    void *wake_data;
} CampaignContext;
