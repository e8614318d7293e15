/* Runs a campaign from the terminal: the database, the two daemons, and a summary at the end. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/config/settings.h"

/* `seconds` is 0 for no limit. A campaign that cannot begin leaves no files. */
bool foreground_run(const Plan *plan, const Settings *settings, double seconds, bool shows_view, GError **error);
