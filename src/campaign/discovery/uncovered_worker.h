/*
 * Keeps the worker that knows which lines a campaign has left uncovered. At a stall it writes questions for an LLM into
 * the database, and it tries the answers that a solver leaves there.
 */
#pragma once

#include "campaign/discovery/quick_worker.h"

typedef struct UncoveredWorker UncoveredWorker;

/* The quick pass keeps the dictionary. `on_turn` is called after each piece of work. */
UncoveredWorker *uncovered_worker_new(const CampaignContext *context, QuickWorker *quick, LoopFunc on_turn, void *data);
void uncovered_worker_free(UncoveredWorker *worker);

/* Call it only while the campaign has chosen an LLM. */
bool uncovered_worker_step(UncoveredWorker *worker, bool stalled, GError **error);
CoreConsumer uncovered_worker_core_consumer(UncoveredWorker *worker);
/* A new build gets a new worker. */
void uncovered_worker_forget(UncoveredWorker *worker);
