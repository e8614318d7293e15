/* Asks each part of a campaign what it could do, and tells it on how many cores. */
#pragma once

#include "campaign/cores/campaign_context.h"

/* With `data` NULL, there is no such work. */
typedef struct {
    Demand (*demand)(void *data);
    void (*grant)(void *data, int seats);
    void *data;
    bool renews; /* it fills a seat again without asking, so it is granted only those that it has earned */
} Contender;

typedef struct Cores Cores;

Cores *cores_new(const CampaignContext *context, const Contender contenders[ACTIVITIES]);
void cores_free(Cores *cores);

/* Some part's demand may have changed. While several contend, it also comes round by itself. */
void cores_divide_soon(Cores *cores);
