/* Prunes the database as RETENTION_TIME says, at the start of a campaign and hourly. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct RetentionTimer RetentionTimer;

RetentionTimer *retention_timer_new(const CampaignContext *context);
void retention_timer_free(RetentionTimer *pruning);
