/* With --harvest, commits to the template memory each solve from which the campaign's edges rose. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct Harvester Harvester;

/* Opens the memory, and creates it if need be. */
Harvester *harvester_new(const CampaignContext *context, GError **error);
void harvester_free(Harvester *harvester);

/* What cannot be committed now waits in the campaign's database. NULL does nothing. */
void harvester_collect(Harvester *harvester);

/* `solve` is one of store_harvest_pending(). A template that is `discreet` tells nothing of the target's code. */
json_object *harvested_template(const json_object *solve, bool discreet);
