/* The campaign's own aafl-solverd, as a contender for its cores. */
#pragma once

#include "campaign/cores/core_scheduler.h"

typedef struct Solvers Solvers;

Solvers *solvers_new(const CampaignContext *context);
void solvers_free(Solvers *solvers);
Contender solvers_contender(Solvers *solvers);
