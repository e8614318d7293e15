/* One trace before a campaign begins, so that a target which cannot work is refused at once. */
#pragma once

#include "campaign/setup/campaign_plan.h"

/*
 * A usage error if the target never reads its input, or --address names no place. A target that merely cannot be
 * traced passes: aafl-stalld says so later. *interrupted is set by Ctrl-C.
 */
bool probe_target(const Plan *plan, bool *interrupted, GError **error);
