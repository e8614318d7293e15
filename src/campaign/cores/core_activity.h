/* Tells the database which kinds of work hold a campaign's cores, for the views. */
#pragma once

#include "campaign/cores/campaign_context.h"

typedef struct {
    int granted[ACTIVITIES]; /* as the database has them */
    double not_before;
} CoreActivity;

extern const char *const activity_names[ACTIVITIES];

/*
 * While the grants keep changing, this writes at most once a second. `settled` says that they may now stay as they are.
 */
void activity_publish(CoreActivity *activity, const CampaignContext *context, const int granted[ACTIVITIES],
                      bool settled);
