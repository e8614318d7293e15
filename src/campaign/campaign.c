#include "campaign/campaign.h"

#include <math.h>

#include "campaign/afl/afl_peer.h"
#include "campaign/bypass/patched_fuzzers.h"
#include "campaign/campaign_progress.h"
#include "campaign/discovery/accept_marker.h"
#include "campaign/discovery/blocker_discovery.h"
#include "campaign/discovery/function_census.h"
#include "campaign/discovery/quick_worker.h"
#include "campaign/discovery/uncovered_worker.h"
#include "campaign/fuzzers/fuzzer_group.h"
#include "campaign/inject/corpus_bridge.h"
#include "campaign/inject/solution_injector.h"
#include "campaign/llm_policy.h"
#include "campaign/retention_timer.h"
#include "campaign/solving/local_solver.h"
#include "campaign/solving/stored_target.h"
#include "campaign/solving/target_upload.h"
#include "campaign/solving/template_harvest.h"
#include "campaign/target_builds.h"
#include "campaign/triage/campaign_triage.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "db/store_secrets.h"
#include "db/store_wait.h"
#include "db/store_watch.h"

#define SHORTEST_STEP_SECONDS 0.02
#define RETRY_SECONDS 1.0
#define WIND_DOWN_SECONDS 1.5
#define LAST_MEASURING_SECONDS 5.0 /* after that; no later run would measure what these solutions have gained */
/* After a delivery, the next look comes when this share of the time since then has passed again. */
#define FOLLOW_UP_SHARE 0.25

struct Campaign {
    CampaignContext context;
    CampaignEvents events;
    FuzzerGroup *fuzzers; /* NULL in a campaign that was joined */
    CorpusBridge *bridge; /* NULL unless it was joined through a corpus */
    Timer *timer;
    StoredTarget *stored_target;
    TargetUpload *upload;
    CampaignTriage *triage; /* NULL until the fuzzers have begun */
    TargetBuilds builds;
    Shares shares;
    double started;
    double wind_down_until; /* 0 until campaign_wind_down() */

    /* The rest is set once the store is open. */
    StoreWatch *watch;
    TemplateHarvest *template_harvest; /* NULL without --harvest */
    Credits credits;
    ImportTracker *imports;
    Injector *injector;
    BypassedGuards *guards;
    QuickWorker *quick;
    UncoveredWorker *uncovered;
    Discovery *discovery;
    LocalSolver *solver;
    RepairQueue *repairs;
    PatchedFuzzers *patched_fuzzers;
    Marker *marker;
    Census *census;
    RetentionTimer *retention;
    CoreScheduler *core_scheduler; /* NULL again once the campaign winds down */
    StallClock clock;
    Progress progress;
    LlmPolicy policy;
    bool failing; /* the last step failed */
};

static void step_soon(void *data)
{
    timer_once(((Campaign *)data)->timer, 0);
}

static void divide_cores_soon(void *data)
{
    core_scheduler_divide_soon(((Campaign *)data)->core_scheduler);
}

static void on_guard_gain(const char *key, void *guards)
{
    bypass_note_gain(guards, key);
}

static void forget_old_build(Campaign *campaign)
{
    json_object *fields = json_object_new_object();
    json_set_text(fields, "event", "rebuilt");
    log_fields(LEVEL_INFO, fields, "the target was rebuilt; replaying old solutions and reopening failures%s",
               campaign->fuzzers ? "" : ". Restart the fuzzer, which still runs the old build");
    corpus_bridge_forget(campaign->bridge);
    quick_worker_forget(campaign->quick);
    uncovered_worker_forget(campaign->uncovered);
    discovery_forget(campaign->discovery);
    census_forget(campaign->census);
    bypass_forget(campaign->guards);
    import_tracker_note_rebuild(campaign->imports);
    campaign_triage_note_rebuild(campaign->triage);
}

static void take_new_build(Campaign *campaign, enum rebuilt rebuilt)
{
    if (rebuilt == REBUILT_TARGET)
        forget_old_build(campaign);
    else if (rebuilt == REBUILT_CMPLOG)
        campaign->guards->generation++; /* so that the new CmpLog binary is patched */
    if (rebuilt != REBUILT_NOTHING && campaign->fuzzers)
        fuzzer_group_restart(campaign->fuzzers);
}

static bool check_modules(json_object *modules, void *data)
{
    Campaign *campaign = data;
    enum rebuilt rebuilt;
    bool current = target_builds_check_modules(&campaign->builds, modules, &rebuilt);
    take_new_build(campaign, rebuilt);
    if (current)
        target_upload_update(campaign->upload, modules);
    return current;
}

static bool follow_builds(Campaign *campaign, GError **error)
{
    enum rebuilt rebuilt;
    if (!target_builds_poll(&campaign->builds, &rebuilt, error))
        return false;
    take_new_build(campaign, rebuilt);
    return true;
}

static StallRule rule_of(const Settings *settings)
{
    return stall_rule(settings_number(settings, SETTING_MIN_STALL_CYCLES),
                      settings_number(settings, SETTING_MIN_STALL_TIME_SECONDS),
                      settings_is_set(settings, SETTING_MIN_STALL_CYCLES) ||
                          settings_is_set(settings, SETTING_MIN_STALL_TIME_SECONDS));
}

static void advance_clock(Campaign *campaign)
{
    campaign->clock.rule = rule_of(campaign->context.settings); /* a service may have reloaded the settings */
    discovery_set_rule(campaign->discovery, campaign->clock.rule);
    stall_note_edge(&campaign->clock, campaign->context.observer->last_edge);
    if (campaign->fuzzers)
        stall_note_cycles(&campaign->clock, seconds_now(), fuzzer_group_cycles(campaign->fuzzers), 0);
    else
        observer_count_cycles(campaign->context.observer, &campaign->clock);
}

static bool step(Campaign *campaign, GError **error)
{
    const CampaignContext *context = &campaign->context;
    if (!llm_policy_store(&campaign->policy, context, error) || !follow_builds(campaign, error) ||
        !quick_worker_store(campaign->quick, error) || !injector_deliver(campaign->injector, error) ||
        !import_tracker_follow(campaign->imports, error) || !campaign_triage_collect(campaign->triage, error))
        return false;
    corpus_bridge_look(campaign->bridge);
    template_harvest_collect(campaign->template_harvest);
    afl_peer_claim_main(context->plan->output, observer_allows_claim(context->observer));
    advance_clock(campaign);
    if (campaign->wind_down_until)
        return true;
    if (!progress_report(&campaign->progress, context, &campaign->clock, false, error))
        return false;
    double now = seconds_now();
    DiscoveryView view = {stall_moment(&campaign->clock, now), stall_is_due(&campaign->clock, now),
                          injector_count(campaign->injector), injector_solved(campaign->injector)};
    campaign->shares.stalled = view.stalled;
    marker_collect(campaign->marker, view.solutions);
    census_step(campaign->census, campaign->builds.under_way);
    if (campaign->policy.has_recipient && !campaign->builds.under_way &&
        !uncovered_worker_step(campaign->uncovered, view.stalled, error))
        return false;
    double settled = repair_queue_has_urgent_work(campaign->repairs)
                         ? -INFINITY
                         : import_tracker_pending(campaign->imports).oldest_repair;
    if (!bypass_review(campaign->guards, settled, error))
        return false;
    bool may_survey = context->plan->address || quick_worker_has_begun(campaign->quick);
    return campaign->builds.under_way || !may_survey || discovery_step(campaign->discovery, &view, error);
}

/* Files are polled, which works on any file system, and once more at each moment when something falls due. */
static double seconds_to_next_step(const Campaign *campaign)
{
    double now = seconds_now();
    double seconds =
        MIN(settings_number(campaign->context.settings, SETTING_STALL_POLL_INTERVAL), STORE_HEARTBEAT_SECONDS / 2.0);
    if (campaign->failing || campaign->builds.under_way)
        return MIN(seconds, RETRY_SECONDS);
    double deadlines[] = {campaign->progress.stall_reason ? INFINITY : stall_deadline(&campaign->clock),
                          discovery_deadline(campaign->discovery),
                          progress_deadline(&campaign->progress, &campaign->context),
                          now + FOLLOW_UP_SHARE * (now - import_tracker_pending(campaign->imports).newest)};
    for (size_t i = 0; i < G_N_ELEMENTS(deadlines); i++)
        seconds = MIN(seconds, deadlines[i] - now);
    return campaign->wind_down_until ? SHORTEST_STEP_SECONDS : MAX(seconds, SHORTEST_STEP_SECONDS);
}

static bool has_wound_down(const Campaign *campaign)
{
    double now = seconds_now();
    PendingImports pending = import_tracker_pending(campaign->imports);
    if (pending.awaits_measuring && now < campaign->wind_down_until + LAST_MEASURING_SECONDS)
        return false;
    bool recent_solution = pending.newest > now - WIND_DOWN_SECONDS;
    return campaign->wind_down_until && (now >= campaign->wind_down_until || !recent_solution);
}

static void run_step(Campaign *campaign)
{
    g_autoptr(GError) error = NULL;
    bool failed = !step(campaign, &error);
    if (failed)
        log_fields(campaign->failing ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "%s; trying again", error->message);
    else if (campaign->failing)
        log_info("working again");
    campaign->failing = failed;
    if (failed && campaign->fuzzers)
        fuzzer_group_cycles(campaign->fuzzers); /* reading the fuzzers' logs is what keeps them short */
    core_scheduler_divide_soon(campaign->core_scheduler);
    if (has_wound_down(campaign))
        campaign->events.ended(NULL, campaign->events.data);
    else
        timer_once(campaign->timer, seconds_to_next_step(campaign));
}

static bool open_store(Campaign *campaign, bool *rebuilt, GError **error)
{
    CampaignContext *context = &campaign->context;
    const Plan *plan = context->plan;
    if (!context->store)
        context->store = store_open(settings_text(campaign->context.settings, SETTING_POSTGRES_DSN),
                                    settings_text(campaign->context.settings, SETTING_AAFL_STATE_DIR), error);
    AflPeerNumbers numbers;
    if (!context->store || !afl_peer_prepare(plan->output, &numbers, error))
        return false;
    bool harvest = settings_switch(context->settings, SETTING_CARM_HARVEST);
    if (harvest && !campaign->template_harvest && !(campaign->template_harvest = template_harvest_new(context, error)))
        return false;
    json_object *target = campaign->stored_target->json;
    CampaignStart start = {plan->name,
                           plan->output,
                           plan->target->program,
                           target,
                           numbers.first_unused,
                           harvest,
                           seconds_now() - campaign->started};
    context->id = store_campaign_start(context->store, &start, rebuilt, error);
    if (context->id && llm_policy_store(&campaign->policy, context, error))
        campaign->watch = store_watch_new(context->store, context->loop, STORE_NEWS_SOLUTIONS, context->id, step_soon,
                                          campaign, error);
    return campaign->watch != NULL;
}

static void make_parts(Campaign *campaign)
{
    CampaignContext *context = &campaign->context;
    campaign->guards = bypassed_guards_new(context);
    campaign->credits = (Credits){context, seconds_since_epoch(), on_guard_gain, campaign->guards};
    campaign->imports = import_tracker_new(context, &campaign->credits);
    campaign->injector = injector_new(context, campaign->imports);
    campaign->quick = quick_worker_new(context, step_soon, campaign);
    campaign->uncovered = uncovered_worker_new(context, campaign->quick, step_soon, campaign);
    campaign->discovery = discovery_new(context, campaign->guards, campaign->clock.rule,
                                        (DiscoveryEvents){check_modules, step_soon, campaign});
    campaign->solver = local_solver_new(context);
    campaign->repairs = repair_queue_new(context, campaign->guards, &campaign->credits);
    campaign->patched_fuzzers = patched_fuzzers_new(context, campaign->guards, campaign->repairs);
    campaign->marker = marker_new(context);
    campaign->census = census_new(context);
    campaign->retention = retention_timer_new(context);
    const CoreConsumer consumers[ACTIVITIES] = {
        [ACTIVITY_REPAIR] = repair_queue_core_consumer(campaign->repairs),
        [ACTIVITY_MARKER] = marker_core_consumer(campaign->marker),
        [ACTIVITY_TRIAGE] = campaign_triage_core_consumer(campaign->triage, campaign->guards),
        [ACTIVITY_QUICK_PASS] = quick_worker_core_consumer(campaign->quick),
        [ACTIVITY_SURVEY] = discovery_core_consumer(campaign->discovery),
        [ACTIVITY_SOLVE] = local_solver_core_consumer(campaign->solver),
        [ACTIVITY_FUZZ_PATCHED] = patched_fuzzers_core_consumer(campaign->patched_fuzzers),
        [ACTIVITY_UNCOVERED] = uncovered_worker_core_consumer(campaign->uncovered),
        [ACTIVITY_CENSUS] = census_core_consumer(campaign->census),
        [ACTIVITY_FUZZ] = {fuzzer_group_demand, fuzzer_group_grant, .data = campaign->fuzzers},
    };
    campaign->core_scheduler = core_scheduler_new(context, consumers);
}

static bool begin_work(Campaign *campaign, GError **error)
{
    CampaignContext *context = &campaign->context;
    const Plan *plan = context->plan;
    campaign->progress.started = seconds_now();
    /* In a campaign that was joined, the files tell when the last edge was found. */
    campaign->clock =
        (StallClock){rule_of(campaign->context.settings), .last_edge.seconds = campaign->progress.started};
    /* A campaign that was at work before must outlast whatever is wrong now. */
    if (fuzzer_group_was_adopted(campaign->fuzzers))
        store_wait_enable();
    bool rebuilt = false;
    if (!open_store(campaign, &rebuilt, error))
        return false;
    progress_log_start(plan);

    /* The first fuzzer has run since the start, before any core was granted. */
    campaign->progress.recorded.fuzzers = campaign->fuzzers ? campaign->started - seconds_now() : 0;
    make_parts(campaign);
    g_autoptr(GError) cause = NULL;
    if ((!injector_deliver(campaign->injector, &cause) || !import_tracker_follow(campaign->imports, &cause)) &&
        !store_wait_is_enabled()) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (rebuilt && fuzzer_group_was_adopted(campaign->fuzzers))
        fuzzer_group_restart(campaign->fuzzers);
    if (plan->fuzzers == 0 && isfinite(context->observer->last_edge))
        campaign->clock.last_edge.seconds = context->observer->last_edge;
    if (rebuilt)
        log_info("the target was rebuilt since the last run; replaying old solutions and reopening failures");
    campaign->events.ready(context->id, campaign->events.data);
    return true;
}

static void on_timer(void *data)
{
    Campaign *campaign = data;
    g_autoptr(GError) error = NULL;
    /* Not earlier: a start that afl-fuzz refuses must leave nothing behind. */
    if (!campaign->triage)
        campaign->triage = campaign_triage_new(&campaign->context);
    if (campaign->injector || begin_work(campaign, &error)) {
        run_step(campaign);
    } else if (store_wait_should_retry(error, &campaign->failing)) {
        timer_once(campaign->timer, STORE_WAIT_RETRY_SECONDS);
    } else {
        campaign->events.ended(error, campaign->events.data);
    }
}

static void on_fuzzers_end(const GError *error, void *data)
{
    Campaign *campaign = data;
    campaign->events.ended(error, campaign->events.data);
}

Campaign *campaign_start(sd_event *loop, const Plan *plan, const Settings *settings, CampaignEvents events,
                         GError **error)
{
    g_autoptr(Campaign) campaign = g_new(Campaign, 1);
    *campaign = (Campaign){.context = {loop, plan, settings, .observer = observer_new(plan->output),
                                       .shares = &campaign->shares, .wake = divide_cores_soon, .wake_data = campaign},
                           .events = events,
                           .started = seconds_now(),
                           .timer = timer_new(loop, on_timer, campaign)};
    campaign->builds = target_builds_new(&campaign->context);
    campaign->context.observer->primary = plan->joined ? NULL : plan_instance(plan, 0);
    secrets_reserve_cluster(settings);
    if (!(campaign->stored_target = stored_target_new(plan, error)) ||
        !(campaign->upload = target_upload_new(&campaign->context, error)))
        return NULL;
    if (plan->sync_directory && !make_directory(plan->sync_directory, 0700, error))
        return NULL;
    if (plan->corpus && !(campaign->bridge = corpus_bridge_new(&campaign->context, step_soon, campaign, error)))
        return NULL;
    if (plan->fuzzers == 0)
        step_soon(campaign);
    else if (!(campaign->fuzzers =
                   fuzzer_group_start(loop, plan, (FuzzerGroupEvents){step_soon, on_fuzzers_end, campaign}, error)))
        return NULL;
    return g_steal_pointer(&campaign);
}

void campaign_wind_down(Campaign *campaign)
{
    if (!campaign->injector || campaign->wind_down_until) {
        campaign->events.ended(NULL, campaign->events.data);
        return;
    }
    g_clear_pointer(&campaign->core_scheduler, core_scheduler_free);
    g_clear_pointer(&campaign->patched_fuzzers, patched_fuzzers_free);
    campaign->wind_down_until = seconds_now() + WIND_DOWN_SECONDS;
    step_soon(campaign);
}

static void record_end(Campaign *campaign)
{
    const CampaignContext *context = &campaign->context;
    /* Secondaries that are started here later must be free to choose a main one among themselves. */
    afl_peer_claim_main(context->plan->output, false);
    campaign->progress.fuzzer_gone = true;
    g_autoptr(GError) error = NULL;
    if (!import_tracker_follow(campaign->imports, &error) ||
        !progress_report(&campaign->progress, context, &campaign->clock, true, &error) ||
        !store_campaign_end(context->store, context->id, &error))
        log_warning("cannot record the end of the campaign: %s", error->message);
    template_harvest_collect(campaign->template_harvest);
    if (error)
        return;
    census_finish(campaign->census);
    progress_leave_report(context);
}

void campaign_free(Campaign *campaign)
{
    if (!campaign)
        return;
    g_clear_pointer(&campaign->core_scheduler, core_scheduler_free);
    retention_timer_free(campaign->retention);
    target_upload_free(campaign->upload);
    marker_free(campaign->marker);
    patched_fuzzers_free(campaign->patched_fuzzers);
    repair_queue_free(campaign->repairs);
    local_solver_free(campaign->solver);
    discovery_free(campaign->discovery);
    uncovered_worker_free(campaign->uncovered);
    quick_worker_free(campaign->quick);
    fuzzer_group_free(campaign->fuzzers);
    corpus_bridge_free(campaign->bridge);
    if (campaign->triage)
        campaign_triage_finish(campaign->triage);
    if (campaign->injector)
        record_end(campaign);
    campaign_triage_free(campaign->triage);
    census_free(campaign->census);
    injector_free(campaign->injector);
    import_tracker_free(campaign->imports);
    bypassed_guards_free(campaign->guards);
    template_harvest_free(campaign->template_harvest);
    store_watch_free(campaign->watch);
    if (campaign->context.store)
        store_close(campaign->context.store);
    observer_free(campaign->context.observer);
    target_builds_clear(&campaign->builds);
    progress_clear(&campaign->progress);
    llm_policy_clear(&campaign->policy);
    stored_target_free(campaign->stored_target);
    timer_free(campaign->timer);
    g_free(campaign);
}
