/* Fuzzers outlive an aafl-stalld that is killed, and the next one takes them over. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/* The options of aafl-reaper for one of the plan's fuzzers. Free with g_strfreev(). */
char **orphans_options(const Plan *plan, int index);

/*
 * Returns, for each of the plan's fuzzers, a pidfd of its reaper if that still runs, else -1. Any other reaper that
 * was left in the output directory is told to end. Free with g_free().
 */
int *orphans_find(const Plan *plan);
