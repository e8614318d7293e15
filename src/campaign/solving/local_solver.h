/* The campaign's own aafl-solverd, as a consumer of its cores. Its demand and its grant go through the database. */
#pragma once

#include "campaign/cores/core_scheduler.h"

typedef struct LocalSolver LocalSolver;

LocalSolver *local_solver_new(const CampaignContext *context);
void local_solver_free(LocalSolver *solver);
CoreConsumer local_solver_core_consumer(LocalSolver *solver);
