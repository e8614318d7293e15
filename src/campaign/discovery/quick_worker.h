/*
 * Keeps the worker that does a campaign's quick pass. It gets each new queue entry and a core for a turn at a time, and
 * its solutions go to the database.
 */
#pragma once

#include "campaign/cores/core_scheduler.h"

typedef struct QuickWorker QuickWorker;

/* `on_settled` is called when quick_worker_has_begun() becomes true. */
QuickWorker *quick_worker_new(const CampaignContext *context, LoopFunc on_settled, void *data);
void quick_worker_free(QuickWorker *worker);

CoreConsumer quick_worker_core_consumer(QuickWorker *worker);
/* Stores the solutions that the database could not take when they came. */
bool quick_worker_store(QuickWorker *worker, GError **error);
/* Whether the pass has had its first turns, or will have none. Until then, most blockers are yet to fall to it. */
bool quick_worker_has_begun(const QuickWorker *worker);
/* Adds the `tokens` of a job's result to the fuzzers' dictionary. */
void quick_worker_add_tokens(QuickWorker *worker, json_object *turn);
/* A new build gets a new worker. */
void quick_worker_forget(QuickWorker *worker);
