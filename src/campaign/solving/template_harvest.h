/* With --harvest, commits to the template memory each solve from which the campaign's edges rose. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct TemplateHarvest TemplateHarvest;

/* Opens the memory, and creates it if need be. */
TemplateHarvest *template_harvest_new(const CampaignContext *context, GError **error);
void template_harvest_free(TemplateHarvest *harvest);

/* What cannot be committed now waits in the campaign's database. NULL does nothing. */
void template_harvest_collect(TemplateHarvest *harvest);

/* `solve` is one of store_harvest_pending(). An `anonymous` template tells nothing of the target's code. */
json_object *harvested_template(const json_object *solve, bool anonymous);
