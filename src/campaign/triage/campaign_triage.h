/* Sends all of a campaign's crashes and hangs through the triage, and announces the findings. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/cores/core_scheduler.h"

typedef struct CampaignTriage CampaignTriage;

/* Borrows the context. It starts at once, and works whether or not there is a database. */
CampaignTriage *campaign_triage_new(const CampaignContext *context);
void campaign_triage_free(CampaignTriage *triage);

/* From this call on, its jobs wait for their share of the cores. It borrows the guards until it has finished. */
CoreConsumer campaign_triage_core_consumer(CampaignTriage *triage, const BypassedGuards *guards);
/* Fetches the crashes that solvers have left in the database. */
bool campaign_triage_collect(CampaignTriage *triage, GError **error);
/* Has every finding replayed on the new build. */
void campaign_triage_note_rebuild(CampaignTriage *triage);
/* Once the fuzzers have stopped, gives what is left some seconds. The next run does the rest. */
void campaign_triage_finish(CampaignTriage *triage);
