/* Finds the target's functions and lines that no input of the queue runs, for the report and for surveys. */
#pragma once

#include "campaign/cores/core_scheduler.h"

typedef struct Census Census;

Census *census_new(const CampaignContext *context);
void census_free(Census *census);

/*
 * Lists the new entries of the queues. Unless `wait` is set, a batch of them is replayed once it is time and there is a
 * core.
 */
void census_step(Census *census, bool wait);
CoreConsumer census_core_consumer(Census *census);
/* For a new build. */
void census_forget(Census *census);
/* Waits for a last, short job, so that the closing report is up to date. */
void census_finish(Census *census);
