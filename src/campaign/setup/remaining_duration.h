/* The `duration` of a service's campaign, which is spent across restarts and reboots. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct RemainingDuration RemainingDuration;

double remaining_duration_spent(const Plan *plan);
/* Calls `on_spent` once `seconds` have been spent in all; 0 means never. */
RemainingDuration *remaining_duration_start(sd_event *loop, const Plan *plan, double seconds, LoopFunc on_spent,
                                            void *data);
void remaining_duration_free(RemainingDuration *remaining);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemainingDuration, remaining_duration_free)
