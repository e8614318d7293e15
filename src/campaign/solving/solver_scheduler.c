#include "campaign/solving/solver_scheduler.h"

#include <unistd.h>

#include "campaign/solving/llm_queue.h"
#include "campaign/solving/solver_host.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/base/scratch.h"
#include "common/base/text.h"
#include "db/store_watch.h"
#include "db/tables/store_activity.h"
#include "db/tables/store_campaigns.h"
#include "db/tables/store_solver_cores.h"

#define BUSY_SECONDS (STORE_LEASE_SECONDS / 5.0)
#define IDLE_SECONDS 15.0 /* for what sends no notification, such as a program copied to this host */
#define SOONEST_SECONDS 0.1

struct SolverScheduler {
    AttemptContext context;
    SolverSchedulerOptions options;
    unsigned workers; /* how many of the options' workers may be busy now */
    char *owner;
    SolverHost *host;
    GPtrArray *attempts;
    LlmQueue *llm_queue;
    StoreWatch *watch;
    Timer *next_round;
    double next_beat;
    bool woken;   /* during this round */
    bool failing; /* the last round met an error */
};

/* The campaigns that may be served now. */
typedef struct {
    json_object *live;
    GArray *ids;
} ServedCampaigns;

static void served_campaigns_clear(ServedCampaigns *served)
{
    json_object_put(served->live);
    g_clear_pointer(&served->ids, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServedCampaigns, served_campaigns_clear)

static bool find_served_campaigns(SolverScheduler *scheduler, ServedCampaigns *served, GError **error)
{
    Store *store = scheduler->context.store;
    int64_t only = 0;
    const SolverSchedulerOptions *options = &scheduler->options;
    if (options->output && !store_campaign_find(store, options->output, &only, error))
        return false;
    if (!(served->live = store_campaigns_live(store, error)))
        return false;
    solver_host_keep_only(scheduler->host, served->live);
    served->ids = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < json_object_array_length(served->live); i++) {
        json_object *campaign = json_object_array_get_idx(served->live, i);
        int64_t id = json_integer(campaign, "id");
        if ((options->output && id != only) || !solver_host_can_run(scheduler->host, campaign))
            continue;
        g_array_append_val(served->ids, id);
        if (options->supervised)
            scheduler->workers = (unsigned)MIN(json_integer(campaign, "solver_seats"), options->workers);
    }
    return true;
}

static const json_object *campaign_with_id(const ServedCampaigns *served, int64_t id)
{
    size_t i = 0;
    while (json_integer(json_object_array_get_idx(served->live, i), "id") != id)
        i++;
    return json_object_array_get_idx(served->live, i);
}

static bool has_idle_worker(const SolverScheduler *scheduler)
{
    return scheduler->attempts->len < scheduler->workers;
}

static void renew_attempts(SolverScheduler *scheduler)
{
    for (unsigned i = scheduler->attempts->len; i-- > 0;)
        if (!attempt_renew(scheduler->attempts->pdata[i]))
            g_ptr_array_remove_index(scheduler->attempts, i);
}

static bool fill_workers(SolverScheduler *scheduler, const ServedCampaigns *served, GError **error)
{
    while (has_idle_worker(scheduler)) {
        Claim *claim = NULL;
        if (!store_claim_next(scheduler->context.store, served->ids, scheduler->owner, &claim, error))
            return false;
        if (!claim)
            break;
        g_ptr_array_add(scheduler->attempts,
                        attempt_start(&scheduler->context, claim, campaign_with_id(served, claim->campaign)));
    }
    return true;
}

static bool consult_llm(SolverScheduler *scheduler, const ServedCampaigns *served, GError **error)
{
    Claim *claim = NULL;
    if (!llm_queue_claim(scheduler->llm_queue, served->ids, &claim, error))
        return false;
    if (claim)
        llm_queue_start(scheduler->llm_queue, claim, campaign_with_id(served, claim->campaign));
    return true;
}

/* Of the retries that may be cut short, the youngest loses the least. */
static bool interrupt_a_retry(SolverScheduler *scheduler, bool for_major)
{
    for (unsigned i = scheduler->attempts->len; i-- > 0;) {
        if (attempt_should_yield(scheduler->attempts->pdata[i], for_major)) {
            log_debug("a retry makes way for a blocker that has not been tried");
            g_ptr_array_remove_index(scheduler->attempts, i);
            return true;
        }
    }
    return false;
}

/* Starts what can be started, and brings *pause down to when there may be more. */
static bool assign_work(SolverScheduler *scheduler, double *pause, GError **error)
{
    Store *store = scheduler->context.store;
    g_auto(ServedCampaigns) served = {0};
    ClaimOutlook outlook;
    if (!store_claims_expire(store, error) || !scratch_has_room(error) ||
        !find_served_campaigns(scheduler, &served, error) || !fill_workers(scheduler, &served, error) ||
        !consult_llm(scheduler, &served, error) || !store_claims_outlook(store, served.ids, &outlook, error))
        return false;
    if (has_idle_worker(scheduler)) /* a blocker that waits in spite of that was locked by another solver */
        *pause = CLAMP(outlook.waiting ? 0 : outlook.seconds_to_due, SOONEST_SECONDS, *pause);
    else if (outlook.waiting && interrupt_a_retry(scheduler, outlook.major_waiting))
        *pause = 0;
    return true;
}

static void run_round(void *data)
{
    SolverScheduler *scheduler = data;
    renew_attempts(scheduler);
    llm_queue_renew(scheduler->llm_queue);
    double pause = IDLE_SECONDS;
    scheduler->woken = false;
    g_autoptr(GError) error = NULL;
    if (!assign_work(scheduler, &pause, &error))
        log_fields(scheduler->failing ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "%s; will keep trying", error->message);
    scheduler->failing = error != NULL;
    if (!error && seconds_now() >= scheduler->next_beat) {
        store_solver_heartbeat(scheduler->context.store, scheduler->owner, scheduler->options.workers, NULL);
        scheduler->next_beat = seconds_now() + IDLE_SECONDS;
    }

    unsigned busy = scheduler->attempts->len + llm_queue_is_busy(scheduler->llm_queue);
    notify_status("working on %u blocker%s", busy, plural(busy));
    if (!scheduler->woken)
        timer_once(scheduler->next_round, busy || error ? MIN(pause, BUSY_SECONDS) : pause);
}

static void wake(void *data)
{
    SolverScheduler *scheduler = data;
    scheduler->woken = true;
    timer_once(scheduler->next_round, 0);
}

SolverScheduler *solver_scheduler_new(Store *store, sd_event *loop, const Settings *settings,
                                      SolverSchedulerOptions options, GError **error)
{
    g_autoptr(SolverScheduler) scheduler = g_new(SolverScheduler, 1);
    *scheduler = (SolverScheduler){
        .context = {store, loop, settings, wake, scheduler, template_memory_new(store, settings), options.supervised},
        .options = options,
        .workers = options.workers,
        .owner = g_strdup_printf("%s:%d%s", g_get_host_name(), (int)getpid(),
                                 options.supervised ? STORE_SUPERVISED_MARK : ""),
        .attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
        .next_round = timer_new(loop, run_round, scheduler),
    };
    scheduler->llm_queue = llm_queue_new(&scheduler->context);
    scheduler->host = solver_host_new(&scheduler->context, options.supervised);
    if (!(scheduler->watch = store_watch_new(store, loop, STORE_NEWS_WORK, 0, wake, scheduler, error)))
        return NULL;
    wake(scheduler);
    return g_steal_pointer(&scheduler);
}

void solver_scheduler_free(SolverScheduler *scheduler)
{
    if (!scheduler)
        return;
    store_watch_free(scheduler->watch);
    g_ptr_array_unref(scheduler->attempts);
    llm_queue_free(scheduler->llm_queue);
    if (scheduler->next_beat && !scheduler->failing)
        store_solver_leave(scheduler->context.store, scheduler->owner, NULL);
    timer_free(scheduler->next_round);
    solver_host_free(scheduler->host);
    template_memory_free(scheduler->context.memory);
    g_free(scheduler->owner);
    g_free(scheduler);
}
