#include "campaign/retention_timer.h"

#include "common/base/log.h"
#include "db/tables/store_retention.h"

#define ROUND_SECONDS 3600.0
#define SHORTEST_ROUND_SECONDS 1.0
#define BATCH_SECONDS 0.2

struct Janitor {
    const CampaignContext *context;
    Timer *timer;
};

static void prune(void *data)
{
    Janitor *janitor = data;
    const CampaignContext *context = janitor->context;
    double retention = settings_number(context->settings, SETTING_RETENTION_TIME);
    int64_t removed = 0;
    g_autoptr(GError) error = NULL;
    if (retention > 0 && !store_prune(context->store, context->id, retention, &removed, &error))
        log_warning("cannot prune the database: %s", error->message);
    if (removed > 0)
        log_debug("pruned %" G_GINT64_FORMAT " rows", removed);
    double round = retention > 0 ? CLAMP(retention, SHORTEST_ROUND_SECONDS, ROUND_SECONDS) : ROUND_SECONDS;
    timer_once(janitor->timer, removed > 0 && !error ? BATCH_SECONDS : round);
}

Janitor *janitor_new(const CampaignContext *context)
{
    Janitor *janitor = g_new(Janitor, 1);
    *janitor = (Janitor){context, timer_new(context->loop, prune, janitor)};
    timer_once(janitor->timer, SHORTEST_ROUND_SECONDS);
    return janitor;
}

void janitor_free(Janitor *janitor)
{
    if (!janitor)
        return;
    timer_free(janitor->timer);
    g_free(janitor);
}
