/* One campaign at work: its fuzzers, its stalls and its solutions. */
#pragma once

#include "campaign/setup/campaign_plan.h"
#include "common/config/settings.h"
#include "common/spawn/event_loop.h"

typedef struct Campaign Campaign;

typedef struct {
    /* Called once, when the fuzzers run and the store knows the campaign. */
    void (*ready)(int64_t id, void *data);
    /*
     * Called with NULL when the campaign has come to its end, or else with why it cannot go on. Must not free the
     * campaign.
     */
    void (*ended)(const GError *error, void *data);
    void *data;
} CampaignEvents;

/* Borrows its arguments. The fuzzers start first, so they never wait for the database. */
Campaign *campaign_start(sd_event *loop, const Plan *plan, const Settings *settings, CampaignEvents events,
                         GError **error);
/* Gives the last solutions a moment to arrive, then calls `ended`. */
void campaign_wind_down(Campaign *campaign);
/* Stops the fuzzers and records their last figures. */
void campaign_free(Campaign *campaign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Campaign, campaign_free)
