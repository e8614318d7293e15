/* Prunes the database as RETENTION_TIME says, at the start of a campaign and hourly. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct Janitor Janitor;

Janitor *janitor_new(const CampaignContext *context);
void janitor_free(Janitor *janitor);
