/* Measures with afl-showmap how many edges a queue entry has that no earlier entry of its queue has. */
#pragma once

#include "campaign/observe/queue_observer.h"
#include "campaign/setup/campaign_plan.h"
#include "common/spawn/event_loop.h"

typedef struct Gains Gains;

/* `edges` is negative if it could not be measured. */
typedef void (*GainFunc)(int64_t ticket, int edges, void *data);

/* Called for each entry once it is measured, whether or not it was asked for, and before any GainFunc about it. */
typedef void (*MeasuredFunc)(const Instance *instance, const AflEntry *entry, int edges, void *data);

Gains *gains_new(sd_event *loop, const Plan *plan, GainFunc func, MeasuredFunc on_measured, void *data);
void gains_free(Gains *gains);

/*
 * The GainFunc is called later, from the loop, with the ticket. However many requests there are, each entry runs once.
 */
void gains_ask(Gains *gains, const Instance *instance, const AflEntry *entry, int64_t ticket);
/* Measures the rest of a queue, for the sake of gains_edges() alone. */
void gains_catch_up(Gains *gains, const Instance *instance);
/* The most edges that the measured entries of one queue have. */
int64_t gains_edges(const Gains *gains);
bool gains_are_pending(const Gains *gains);

/* A new build numbers its edges differently. */
void gains_forget(Gains *gains);
