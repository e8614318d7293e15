#include "campaign/retention_timer.h"

#include "common/base/log.h"
#include "db/tables/store_retention.h"

#define ROUND_SECONDS 3600.0
#define SHORTEST_ROUND_SECONDS 1.0
#define BATCH_SECONDS 0.2

struct RetentionTimer {
    const CampaignContext *context;
    Timer *timer;
};

static void prune(void *data)
{
    RetentionTimer *pruning = data;
    const CampaignContext *context = pruning->context;
    double retention = settings_number(context->settings, SETTING_RETENTION_TIME);
    int64_t removed = 0;
    g_autoptr(GError) error = NULL;
    if (!store_retention_set(context->store, context->id, retention, &error) ||
        (retention > 0 && !store_prune(context->store, context->id, retention, &removed, &error)))
        log_warning("cannot prune the database: %s", error->message);
    if (removed > 0)
        log_debug("pruned %" G_GINT64_FORMAT " rows", removed);
    double round = retention > 0 ? CLAMP(retention, SHORTEST_ROUND_SECONDS, ROUND_SECONDS) : ROUND_SECONDS;
    timer_once(pruning->timer, removed > 0 && !error ? BATCH_SECONDS : round);
}

RetentionTimer *retention_timer_new(const CampaignContext *context)
{
    RetentionTimer *pruning = g_new(RetentionTimer, 1);
    *pruning = (RetentionTimer){context, timer_new(context->loop, prune, pruning)};
    timer_once(pruning->timer, SHORTEST_ROUND_SECONDS);
    return pruning;
}

void retention_timer_free(RetentionTimer *pruning)
{
    if (!pruning)
        return;
    timer_free(pruning->timer);
    g_free(pruning);
}
