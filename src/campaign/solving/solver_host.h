/* Decides which campaigns this host can solve for, and gets it ready for them. */
#pragma once

#include "campaign/solving/claim_attempt.h"

typedef struct SolverHost SolverHost;

/* Borrows the context, whose `on_end` is also called when a campaign may have become ready. With `own_files_only`, it
 * never fetches any. */
SolverHost *solver_host_new(const AttemptContext *context, bool own_files_only);
void solver_host_free(SolverHost *host);

/*
 * Whether one of store_campaigns_live() can be served now: with this host's own files, or else with stored ones, in
 * which case its target gets a `stage`. The target also gets its whole environment, where that is to be had. The log
 * says why not, once.
 */
bool solver_host_can_run(SolverHost *host, json_object *campaign);

/* Forgets the campaigns that are not among store_campaigns_live(). */
void solver_host_keep_only(SolverHost *host, json_object *live);
