#include "campaign/cores/core_scheduler.h"

#include <string.h>

#include "campaign/cores/core_activity.h"
#include "common/base/duration.h"
#include "common/base/log.h"

#define ACCOUNT_SECONDS 10.0

struct CoreScheduler {
    const CampaignContext *context;
    CoreConsumer consumers[ACTIVITIES];
    Shares *shares;
    Timer *timer;
    CoreActivity activity;
    double accounted, used[ACTIVITIES]; /* for the log */
};

static void account(CoreScheduler *scheduler, double now)
{
    const char *const *names = activity_names;
    for (int i = 0; i < ACTIVITIES; i++)
        scheduler->used[i] += scheduler->shares->granted[i] * (now - scheduler->shares->now);
    if (now < scheduler->accounted + ACCOUNT_SECONDS)
        return;
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "cores");
    g_autoptr(GString) text = g_string_new("cores:");
    for (int i = 0; i < ACTIVITIES; i++) {
        json_set_number(fields, names[i], scheduler->used[i] / (now - scheduler->accounted));
        g_string_append_printf(text, " %s %.2f", names[i], json_number(fields, names[i]));
        scheduler->used[i] = 0;
    }
    log_fields(LEVEL_DEBUG, fields, "%s", text->str);
    scheduler->accounted = now;
}

static void divide(void *data)
{
    CoreScheduler *scheduler = data;
    Demand demands[ACTIVITIES] = {0};
    bool contended = false;
    for (int i = 0; i < ACTIVITIES; i++) {
        if (scheduler->consumers[i].data)
            demands[i] = scheduler->consumers[i].demand(scheduler->consumers[i].data);
        contended |= i != ACTIVITY_FUZZ && demands[i].wanted > 0;
    }
    double now = seconds_now();
    account(scheduler, now);
    shares_divide(scheduler->shares, demands, now);
    if (contended)
        timer_once(scheduler->timer, SHARES_SLICE_SECONDS);
    for (int i = 0; i < ACTIVITIES; i++) {
        const CoreConsumer *consumer = &scheduler->consumers[i];
        if (consumer->data)
            consumer->grant(consumer->data, MIN(scheduler->shares->granted[i],
                                                consumer->renews ? scheduler->shares->earned[i] : INT_MAX));
    }
    activity_publish(&scheduler->activity, scheduler->context, scheduler->shares->granted, !contended);
}

CoreScheduler *core_scheduler_new(const CampaignContext *context, const CoreConsumer consumers[ACTIVITIES])
{
    double now = seconds_now();
    const Plan *plan = context->plan;
    /* Fuzzers that cannot pause must not keep all other work waiting for ever. */
    int unpausable = plan->fuzzers > 0 && plan_mutator_obstacle(plan) ? plan->fuzzers : 0;
    *context->shares = (Shares){.cores = MAX(plan->cores, unpausable + 1), .started = now, .now = now};
    CoreScheduler *scheduler = g_new(CoreScheduler, 1);
    *scheduler = (CoreScheduler){.context = context,
                                 .shares = context->shares,
                                 .timer = timer_new(context->loop, divide, scheduler),
                                 .accounted = now};
    memcpy(scheduler->consumers, consumers, sizeof scheduler->consumers);
    return scheduler;
}

void core_scheduler_free(CoreScheduler *scheduler)
{
    if (!scheduler)
        return;
    timer_free(scheduler->timer);
    g_free(scheduler);
}

void core_scheduler_divide_soon(CoreScheduler *scheduler)
{
    if (scheduler)
        timer_once(scheduler->timer, 0);
}
