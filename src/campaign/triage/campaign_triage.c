#include "campaign/triage/campaign_triage.h"

#include "campaign/afl/afl_crashes.h"
#include "campaign/afl/afl_findings.h"
#include "campaign/triage/triage_backlog.h"
#include "campaign/triage/triage_target.h"
#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "db/tables/store_failed_runs.h"
#include "findings/finding_announcer.h"
#include "findings/finding_folder.h"

#define LOOK_SECONDS 1.0
#define SLICE_SECONDS 1.0
#define FINISHING_SECONDS 5.0
#define URGENT_CRASHES 500
#define PAUSE_OVER_WORK 3 /* before the cores are divided */
#define RETRY_BACKOFF ((BackoffRule){.first_seconds = 2, .longest_seconds = 300, .growth = 2})

struct CampaignTriage {
    const CampaignContext *context;
    const BypassedGuards *guards; /* NULL until the campaign is at work */
    FindingFolder *folder;
    TriageBacklog *backlog;
    Announcer *announcer;
    Timer *timer;
    Job *job;
    json_object *request; /* of that job */
    bool has_work;
    double started, not_before; /* of the last job, and of the next */
    Backoff backoff;
    GHashTable *copied; /* the ids of the findings that have an input in crashes/ */
};

static void announce(CampaignTriage *triage, const Finding *finding)
{
    json_object *news = finding_to_json(finding);
    json_set_text(news, "path", json_text(news, "input"));
    json_set_text(news, "target", triage->context->plan->target->program);
    g_autofree char *title = finding_title(finding);
    g_autofree char *message =
        g_strdup_printf("%s, on %s", title, finding->source ? finding->source : json_text(news, "input"));
    announcer_tell(triage->announcer, news, message);
}

static bool has_origin(const Finding *finding, char *const *origins)
{
    each_of (const char, origin, finding->origins)
        if (g_strv_contains((const char *const *)origins, origin))
            return true;
    return false;
}

/* Whoever looks only in crashes/ must see the bugs that no fuzzer has met. The repair queue saves its own there. */
static void copy_to_crashes(CampaignTriage *triage, const Finding *finding)
{
    if (!finding_is_open(finding) || finding->is_hang || has_origin(finding, WORDS("fuzzer", "repair", "seed")) ||
        g_hash_table_contains(triage->copied, finding->id))
        return;
    g_autofree char *instance = plan_instance(triage->context->plan, 0), *copy = NULL;
    g_autofree char *path = finding_path(finding, FINDING_INPUT);
    g_autofree char *field = g_strconcat(AFL_FINDING_FIELD, finding->id, NULL);
    g_autoptr(GBytes) input = read_bytes(path, G_MAXINT);
    g_autoptr(GError) error = NULL;
    if (input && afl_crash_add(instance, input, (int)json_integer(finding->details, "signal"), field, &copy, &error))
        g_hash_table_add(triage->copied, g_strdup(finding->id));
    else if (error)
        log_error("cannot copy the finding %s to the fuzzer's crashes: %s", finding->id, error->message);
}

/* It goes by the folder, so that nothing is missed when a job or the daemon was killed. */
static void publish_findings(CampaignTriage *triage)
{
    g_autoptr(GPtrArray) findings = finding_folder_list(triage->folder);
    each_of (const Finding, finding, findings) {
        if (finding_fails_the_run(finding))
            announce(triage, finding);
        /* An afl-fuzz that is starting would clear its crashes/. */
        if (triage->guards)
            copy_to_crashes(triage, finding);
    }
}

static void on_result(const char *kind, json_object *finding, void *data)
{
    if (!g_str_equal(kind, "finding"))
        return;
    publish_findings(data);
    if (json_text(finding, "reason"))
        log_info("unconfirmed finding %s: %s; %s", json_text(finding, "id"), json_text(finding, "title"),
                 json_text(finding, "reason"));
    else if (json_flag(finding, "hang"))
        log_info("finding %s: %s", json_text(finding, "id"), json_text(finding, "title"));
}

static void look(void *data);

static void on_end(json_object *done, const GError *error, void *data)
{
    CampaignTriage *triage = data;
    double now = seconds_now();
    triage_backlog_take(triage->backlog, triage->request, done);
    g_clear_pointer(&triage->job, job_free);
    g_clear_pointer(&triage->request, json_object_put);
    if (error) {
        log_error("crashes cannot be triaged: %s; they are kept, and tried again", error->message);
        triage->not_before = now + backoff_after_failure(&triage->backoff, RETRY_BACKOFF);
    } else {
        triage->backoff = (Backoff){0};
        triage->not_before = triage->guards ? 0 : now + PAUSE_OVER_WORK * (now - triage->started);
    }
    publish_findings(triage);
    look(triage);
    triage->context->wake(triage->context->wake_data);
}

static bool is_due(const CampaignTriage *triage)
{
    return triage->has_work && !triage->job && seconds_now() >= triage->not_before;
}

static void start_job(CampaignTriage *triage)
{
    g_autoptr(GError) error = NULL;
    triage->started = seconds_now();
    triage->request = triage_backlog_request(triage->backlog, SLICE_SECONDS);
    if (!job_request_set_solver(triage->request, NULL, triage->context->settings, &error) ||
        !(triage->job = job_start(triage->context->loop, triage->request, on_result, on_end, triage, &error)))
        on_end(NULL, error, triage);
}

static void look(void *data)
{
    CampaignTriage *triage = data;
    if (triage->job)
        return;
    triage->has_work = triage_backlog_refresh(triage->backlog, !triage->guards || triage->guards->bypassed->len == 0);
    if (is_due(triage) && triage->guards)
        triage->context->wake(triage->context->wake_data);
    else if (is_due(triage))
        start_job(triage);
}

CampaignTriage *campaign_triage_new(const CampaignContext *context)
{
    const Plan *plan = context->plan;
    g_autofree char *state = plan_state_path(plan, NULL);
    g_autofree char *name = g_path_get_basename(plan->corpus ? plan->corpus : plan->output);
    g_autofree char *folder = plan_findings_path(plan);
    CampaignTriage *triage = g_new(CampaignTriage, 1);
    *triage =
        (CampaignTriage){.context = context,
                         .folder = finding_folder_open(folder),
                         .backlog = triage_backlog_new(folder, plan->output, plan->target, triage_target_of_plan(plan)),
                         .announcer = announcer_new(state, plan->name ? plan->name : name, context->settings),
                         .timer = timer_new(context->loop, look, triage),
                         .copied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_auto(GStrv) seeds = plan->seeds ? corpus_list(plan->seeds, NULL) : NULL;
    if (seeds)
        triage_backlog_add_seeds(triage->backlog, seeds);
    triage_backlog_add_replay(triage->backlog, NULL);
    announcer_start(triage->announcer, context->loop);
    timer_every(triage->timer, LOOK_SECONDS);
    look(triage);
    return triage;
}

void campaign_triage_free(CampaignTriage *triage)
{
    if (!triage)
        return;
    timer_free(triage->timer);
    job_free(triage->job);
    json_object_put(triage->request);
    announcer_free(triage->announcer);
    triage_backlog_free(triage->backlog);
    finding_folder_free(triage->folder);
    g_hash_table_unref(triage->copied);
    g_free(triage);
}

static Demand demand(void *data)
{
    const CampaignTriage *triage = data;
    return (Demand){.wanted = triage->job || is_due(triage),
                    .held = triage->job != NULL,
                    .urgent = triage_backlog_count_crashes(triage->backlog) > URGENT_CRASHES};
}

static void grant(void *data, int cores)
{
    if (cores > 0 && is_due(data))
        start_job(data);
}

CoreConsumer campaign_triage_core_consumer(CampaignTriage *triage, const BypassedGuards *guards)
{
    triage->guards = guards;
    triage->not_before = 0;
    return (CoreConsumer){demand, grant, .data = triage};
}

bool campaign_triage_collect(CampaignTriage *triage, GError **error)
{
    const CampaignContext *context = triage->context;
    unsigned moved = 0;
    do {
        if (!store_failed_runs_move(context->store, context->id, finding_folder_path(triage->folder), &moved, error))
            return false;
    } while (moved > 0);
    return true;
}

void campaign_triage_note_rebuild(CampaignTriage *triage)
{
    triage_backlog_add_replay(triage->backlog, NULL);
}

void campaign_triage_finish(CampaignTriage *triage)
{
    g_clear_pointer(&triage->job, job_free);
    g_autoptr(GError) unfetched = NULL, error = NULL;
    if (triage->guards && !campaign_triage_collect(triage, &unfetched))
        log_warning("%s; the solvers' last crashes wait in the database for the next run", unfetched->message);
    if (!triage_backlog_finish(triage->backlog, FINISHING_SECONDS, on_result, triage, &error))
        log_error("crashes cannot be triaged: %s; they are kept for the next run", error->message);
    publish_findings(triage);
}
