/* --accept-marker: runs each solution, queue entry and crash once, until the target prints the text. */
#pragma once

#include "campaign/cores/core_scheduler.h"

typedef struct Marker Marker;

/* NULL if the plan has no marker. */
Marker *marker_new(const CampaignContext *context);
void marker_free(Marker *marker);
CoreConsumer marker_core_consumer(Marker *marker);

/* Lists the inputs that are new. `solutions` is how many the peer directory holds. */
void marker_collect(Marker *marker, int64_t solutions);
