#include "campaign/cores/core_activity.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/log.h"
#include "db/tables/store_activity.h"

#define PAUSE_SECONDS 1.0
#define OUTAGE_SECONDS 30.0

const char *const activity_names[ACTIVITIES] = {"repair", "marker",  "triage", "quick",  "survey",
                                                "solve",  "explore", "model",  "census", "fuzz"};

void activity_publish(CoreActivity *activity, const CampaignContext *context, const int granted[ACTIVITIES],
                      bool settled)
{
    double now = seconds_now();
    if (memcmp(activity->granted, granted, sizeof activity->granted) == 0 ||
        now < activity->not_before - (settled ? PAUSE_SECONDS : 0))
        return;
    g_autoptr(json_object) cores = json_object_new_object();
    for (int i = 0; i < ACTIVITIES; i++)
        if (granted[i] > 0)
            json_set_integer(cores, activity_names[i], granted[i]);
    g_autoptr(GError) error = NULL;
    if (store_campaign_activity(context->store, context->id, cores, &error))
        memcpy(activity->granted, granted, sizeof activity->granted);
    else
        log_debug("%s", error->message); /* the campaign's own steps report a database that stays away */
    activity->not_before = seconds_now() + (error ? OUTAGE_SECONDS : PAUSE_SECONDS);
}
