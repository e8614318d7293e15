/* The `duration` of a service's campaign, which is spent across restarts and reboots. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct Allowance Allowance;

double allowance_spent(const Plan *plan);
/* Calls `on_spent` once `seconds` have been spent in all; 0 means never. */
Allowance *allowance_start(sd_event *loop, const Plan *plan, double seconds, LoopFunc on_spent, void *data);
void allowance_free(Allowance *allowance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Allowance, allowance_free)
