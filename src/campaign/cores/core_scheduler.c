/*
 * The cores are divided four times a second among these kinds of work:
 * - fuzzing: the campaign's fuzzers, if aafl started them; the runs for `--accept-marker`
 * - behind guards: the fuzzers of the patched binaries; repairs
 * - the quick pass: its turns, of a quarter of a second or one trace
 * - solving: surveys; attempts at blockers
 * - reporting: the runs that find the functions which no input enters
 *
 * The fuzzers keep nine tenths of the time until another kind has lately gained more edges for each second of a core
 * than they have. Only edges that the campaign's queue lacked count, as afl-showmap measures them, and behind guards
 * only those that needed the repair. "Lately" is a half-life of half the campaign's age, between 5 s and an hour. The
 * fuzzers are always taken to be about to gain one more edge.
 *
 * Urgent work gets four times the part of routine work, and may overdraw the savings by 2 s for each core. It is:
 * - the first 2 s of the quick pass;
 * - the first survey, and one at a stall or after a solution;
 * - the first attempt at a critical or high blocker;
 * - the first 5 s behind a new guard, with the repair of its seeds;
 * - the repair of a crash or of new edges.
 *
 * A fuzzer without a core pauses inside `aafl-mutator.so`, between two executions, so no execution's time is spoilt. It
 * cannot pause while it starts or calibrates. A survey, attempt or batch of repairs keeps its core until it ends, and
 * its time is made up for afterwards. The daemons, PostgreSQL and afl-showmap are not counted. Nothing is pinned to a
 * core.
 */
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
    for (int i = 0; i < ACTIVITIES; i++)
        if (scheduler->consumers[i].data)
            demands[i] = scheduler->consumers[i].demand(scheduler->consumers[i].data);
    double now = seconds_now();
    account(scheduler, now);
    shares_divide(scheduler->shares, demands, now);
    bool contended = shares_are_contended(scheduler->shares);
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
