/* Finds the target's functions that no input of the queue enters, for the report. It takes a twentieth of a core. */
#pragma once

#include "campaign/context.h"

typedef struct Census Census;

Census *census_new(const CampaignContext *context);
void census_free(Census *census);

/* Takes the new entries of the queues, and replays some if it is time. */
void census_step(Census *census);
/* For a new build. */
void census_forget(Census *census);
/* Waits for a last, short job, so that the closing report is up to date. */
void census_finish(Census *census);
