#include "campaign/cores/core_scheduler.h"

#include <string.h>

#include "campaign/cores/core_activity.h"
#include "campaign/setup/fuzzer_command.h"
#include "common/base/duration.h"
#include "common/base/log.h"

#define ACCOUNT_SECONDS 10.0

struct Cores {
    const CampaignContext *context;
    Contender contenders[ACTIVITIES];
    Shares *shares;
    Timer *timer;
    Activity activity;
    double accounted, used[ACTIVITIES]; /* for the log */
};

static void account(Cores *cores, double now)
{
    const char *const *names = activity_names;
    for (int i = 0; i < ACTIVITIES; i++)
        cores->used[i] += cores->shares->seats[i] * (now - cores->shares->now);
    if (now < cores->accounted + ACCOUNT_SECONDS)
        return;
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "cores");
    g_autoptr(GString) text = g_string_new("cores:");
    for (int i = 0; i < ACTIVITIES; i++) {
        json_set_number(fields, names[i], cores->used[i] / (now - cores->accounted));
        g_string_append_printf(text, " %s %.2f", names[i], json_number(fields, names[i]));
        cores->used[i] = 0;
    }
    log_fields(LEVEL_DEBUG, fields, "%s", text->str);
    cores->accounted = now;
}

static void divide(void *data)
{
    Cores *cores = data;
    Demand demands[ACTIVITIES] = {0};
    bool contended = false;
    for (int i = 0; i < ACTIVITIES; i++) {
        if (cores->contenders[i].data)
            demands[i] = cores->contenders[i].demand(cores->contenders[i].data);
        contended |= i != ACTIVITY_FUZZ && demands[i].wanted > 0;
    }
    double now = seconds_now();
    account(cores, now);
    shares_divide(cores->shares, demands, now);
    if (contended)
        timer_once(cores->timer, SHARES_SLICE_SECONDS);
    for (int i = 0; i < ACTIVITIES; i++) {
        const Contender *contender = &cores->contenders[i];
        if (contender->data)
            contender->grant(contender->data,
                             MIN(cores->shares->seats[i], contender->renews ? cores->shares->earned[i] : INT_MAX));
    }
    activity_publish(&cores->activity, cores->context, cores->shares->seats, !contended);
}

Cores *cores_new(const CampaignContext *context, const Contender contenders[ACTIVITIES])
{
    double now = seconds_now();
    const Plan *plan = context->plan;
    /* Fuzzers that cannot rest must not keep all else waiting for ever. */
    int restless = plan->fuzzers > 0 && invocation_mutator_obstacle(plan) ? plan->fuzzers : 0;
    *context->shares = (Shares){.cores = MAX(plan->cores, restless + 1), .started = now, .now = now};
    Cores *cores = g_new(Cores, 1);
    *cores = (Cores){.context = context,
                     .shares = context->shares,
                     .timer = timer_new(context->loop, divide, cores),
                     .accounted = now};
    memcpy(cores->contenders, contenders, sizeof cores->contenders);
    return cores;
}

void cores_free(Cores *cores)
{
    if (!cores)
        return;
    timer_free(cores->timer);
    g_free(cores);
}

void cores_divide_soon(Cores *cores)
{
    if (cores)
        timer_once(cores->timer, 0);
}
