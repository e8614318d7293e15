/* Keeps two of a kind out of one output directory. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/*
 * Creates the state directory and locks `name` in it until this process ends. A usage error if another process
 * still holds it after `patience` seconds.
 */
bool campaign_lock(const Plan *plan, const char *name, double patience, GError **error);
