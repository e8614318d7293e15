/*
 * Sends the queue entries and crashes of the patched binaries to aafl-worker, in batches and by priority. The worker
 * repairs their checksums and runs them on the real target.
 */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/cores/core_scheduler.h"
#include "campaign/cores/edge_credits.h"

typedef struct RepairQueue RepairQueue;

RepairQueue *repair_queue_new(const CampaignContext *context, BypassedGuards *guards, const Credits *credits);
void repair_queue_free(RepairQueue *repairs);
CoreConsumer repair_queue_core_consumer(RepairQueue *repairs);

/* Follows the patched fuzzers' output directory, from the start of each queue. Pass NULL once they have stopped. */
void repair_queue_follow(RepairQueue *repairs, const char *output);
/* Whether inputs with new edges come faster than they are repaired. */
bool repair_queue_is_overloaded(const RepairQueue *repairs);
/* Whether a crash or an input with new edges waits for its repair. */
bool repair_queue_has_urgent_work(const RepairQueue *repairs);
