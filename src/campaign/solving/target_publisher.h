/* Stores the target's files in a shared database, a little at a time, for solvers on other hosts. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct Publisher Publisher;

/* With a private database it does nothing. Fails if TARGET_DATA_FILES is wrong. */
Publisher *publisher_new(const CampaignContext *context, GError **error);
void publisher_free(Publisher *publisher);

/* Call it with the modules of each survey, before its blockers are queued. It publishes what has changed. */
void publisher_update(Publisher *publisher, json_object *modules);
