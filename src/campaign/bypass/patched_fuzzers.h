/* The fuzzers of the patched binaries. They start again on new binaries whenever the set of bypassed guards changes. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/bypass/repair_queue.h"
#include "campaign/cores/core_scheduler.h"

typedef struct PatchedFuzzers PatchedFuzzers;

PatchedFuzzers *patched_fuzzers_new(const CampaignContext *context, BypassedGuards *guards, RepairQueue *repairs);
/* Stops the fuzzers, and removes the patched binaries. The queues stay, for the next run. */
void patched_fuzzers_free(PatchedFuzzers *fuzzers);
CoreConsumer patched_fuzzers_core_consumer(PatchedFuzzers *fuzzers);
