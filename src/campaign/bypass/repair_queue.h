/* Has the finds of the fuzzers behind guards repaired, in batches, most promising first. */
#pragma once

#include "campaign/bypass/bypassed_guards.h"
#include "campaign/cores/core_scheduler.h"

typedef struct Mender Mender;

Mender *mender_new(const CampaignContext *context, Guards *guards);
void mender_free(Mender *mender);
Contender mender_contender(Mender *mender);

/* The output directory of those fuzzers, whose queues it takes from the start; NULL once they have stopped. */
void mender_follow(Mender *mender, const char *output);
/* Whether finds with new edges come faster than they are repaired. */
bool mender_is_swamped(const Mender *mender);
/* Whether a crash or an input with new edges waits for its repair. */
bool mender_has_promising_work(const Mender *mender);
