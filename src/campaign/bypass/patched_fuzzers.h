/* The fuzzers behind guards. They start again on new copies whenever the open guards change. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/repair_queue.h"
#include "campaign/cores/core_scheduler.h"

typedef struct Explorers Explorers;

Explorers *explorers_new(const CampaignContext *context, Guards *guards, Mender *mender);
/* Stops them, and removes the copies. Their queues stay, for the next run. */
void explorers_free(Explorers *explorers);
Contender explorers_contender(Explorers *explorers);
