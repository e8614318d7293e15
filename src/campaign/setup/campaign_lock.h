/* Keeps a second aafl, or a second daemon, out of an output directory. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/*
 * Creates the state directory and locks `name` in it until this process ends. A usage error if another process
 * still holds it after `patience` seconds.
 */
bool campaign_lock(const Plan *plan, const char *name, double patience, GError **error);
