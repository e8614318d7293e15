/* The crashes and hangs of solvers on any host, until the campaign has saved them. */
#pragma once

#include "db/store.h"
#include "findings/pending_runs.h"

bool store_failed_run_add(Store *store, int64_t campaign, const FailedRun *run, GError **error);
/* Moves a batch of the campaign's to the pending runs of that folder of findings, and counts them in *moved. */
bool store_failed_runs_move(Store *store, int64_t campaign, const char *folder, unsigned *moved, GError **error);
