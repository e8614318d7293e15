#include "campaign/campaign_progress.h"

#include <math.h>

#include "campaign/afl/afl_instance.h"
#include "campaign/bypass/patched_campaign.h"
#include "campaign/setup/plan_builder.h"
#include "common/base/duration.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "db/tables/store_solver_cores.h"
#include "db/tables/store_status.h"
#include "report/report_files.h"

#define LEAST_BEAT_SECONDS 4
#define LEAST_NEWS_SECONDS 1.05
#define SILENT_SECONDS 60 /* for so long after its start, afl-fuzz does not say how many edges it has */
#define MOST_MEASURED_ENTRIES 2000
/* Lines come less often as a campaign ages. */
#define LEAST_LINE_SECONDS 10.0
#define MOST_LINE_SECONDS 600.0
#define LINES_PER_AGE 6

void progress_log_start(const Plan *plan)
{
    if (!plan->joined) {
        log_info("fuzzing %s in %s with %d fuzzer%s", plan->target->program, plan->output, plan->fuzzers,
                 plural(plan->fuzzers));
    } else if (plan->corpus) {
        log_info("attached to the corpus %s of %s; aafl's own files are in %s", plan->corpus, plan->target->program,
                 plan->output);
    } else {
        log_info("attached to the campaign on %s in %s", plan->target->program, plan->output);
        plan_attach_announce_syncing(plan);
    }
}

static bool note_stall(Progress *progress, const StallClock *clock, double now)
{
    bool stalled = stall_is_due(clock, now);
    if (stalled == (progress->stall_reason != NULL))
        return false;
    g_free(progress->stall_reason);
    progress->stall_reason = stalled ? stall_reason(clock, now) : NULL;
    if (stalled) {
        json_object *fields = json_object_new_object();
        json_set_text(fields, "event", "stalled");
        log_fields(LEVEL_INFO, fields, "stalled: %s", progress->stall_reason);
    }
    return true;
}

static void note_fuzzer(Progress *progress, const CampaignContext *context)
{
    bool gone = context->plan->fuzzers == 0 && !observer_sees_fuzzer(context->observer);
    if (gone && !progress->fuzzer_gone)
        log_warning("no %s seems to run in %s; solutions will wait there for the next one",
                    context->plan->corpus ? "fuzzer" : "afl-fuzz",
                    context->plan->corpus ? context->plan->corpus : context->plan->output);
    progress->fuzzer_gone = gone;
}

static bool show_line(const Progress *progress, const CampaignContext *context, const StallClock *clock,
                      const CampaignFigures *figures, bool logs, GError **error)
{
    g_autoptr(json_object) status = store_status(context->store, &(StatusQuery){.campaign = context->id}, error);
    int64_t due = status ? store_retries_due(context->store, context->id, error) : -1;
    if (due < 0)
        return false;
    g_autofree char *elapsed = duration_format(seconds_now() - progress->started);
    g_autofree char *quiet = duration_format(seconds_now() - clock->last_edge.seconds);
    int64_t open = json_integer(status, "queue_size") + json_integer(status, "active_stalls") + due;
    g_autofree char *line = g_strdup_printf(
        "%s: %" G_GINT64_FORMAT " in queue, %" G_GINT64_FORMAT " crashing, last new edge %s ago; blockers: "
        "%" G_GINT64_FORMAT " finished, %" G_GINT64_FORMAT " to do; %" G_GINT64_FORMAT " injected",
        elapsed, figures->corpus, figures->crashes, quiet, json_integer(status, "stalls_processed") - due, open,
        json_integer(status, "payloads_injected"));
    if (logs)
        log_info("%s", line);
    notify_status("%s", line);
    return true;
}

static void measure_while_silent(const CampaignContext *context)
{
    const GPtrArray *instances = context->observer->instances;
    const Instance *first = instances->len ? instances->pdata[0] : NULL;
    if (first && first->stats.written < (double)first->stats.started + SILENT_SECONDS &&
        first->queue->entries->len <= MOST_MEASURED_ENTRIES)
        gains_catch_up(context->gains, first);
}

/* They resume, so their counts span all runs. */
static int64_t count_patched_executions(const Plan *plan)
{
    g_autofree char *output = patched_campaign_output(plan->output);
    g_auto(GStrv) instances = afl_instances(output);
    int64_t executions = 0;
    for (char **instance = instances; *instance; instance++) {
        AflStats stats = {0};
        afl_stats_refresh(*instance, &stats);
        executions += stats.execs;
    }
    return executions;
}

double progress_deadline(const Progress *progress, const CampaignContext *context)
{
    if (gains_edges(context->gains) != progress->measured_edges)
        return progress->last_beat + LEAST_NEWS_SECONDS;
    return gains_are_pending(context->gains) ? seconds_now() + LEAST_NEWS_SECONDS : INFINITY;
}

bool progress_report(Progress *progress, const CampaignContext *context, const StallClock *clock, bool at_once,
                     GError **error)
{
    double now = seconds_now();
    bool turned = note_stall(progress, clock, now);
    measure_while_silent(context);
    if (!turned && !at_once &&
        now < MIN(progress->last_beat + LEAST_BEAT_SECONDS, progress_deadline(progress, context)))
        return true;
    note_fuzzer(progress, context);
    CampaignFigures figures = observer_figures(context->observer, count_patched_executions(context->plan));
    figures.stall_reason = progress->stall_reason;
    progress->measured_edges = gains_edges(context->gains);
    figures.edges = MAX(figures.edges, progress->measured_edges);
    figures.last_edge_at = context->observer->last_gain;
    CoreUsage used = shares_usage(context->shares, now);
    figures.fuzzer_seconds = used.fuzzers - progress->recorded.fuzzers;
    figures.aafl_seconds = used.others - progress->recorded.others;
    figures.taken_seconds = used.taken - progress->recorded.taken;
    if (!store_campaign_heartbeat(context->store, context->id, &figures, error))
        return false;
    progress->recorded = used;
    progress->last_beat = now;
    double interval = CLAMP((now - progress->started) / LINES_PER_AGE, LEAST_LINE_SECONDS, MOST_LINE_SECONDS);
    bool logs = now >= MAX(progress->last_line, progress->started) + interval;
    /* A service's status stays as fresh as a young campaign's log. */
    bool notifies = g_getenv("NOTIFY_SOCKET") && now >= progress->last_status + LEAST_LINE_SECONDS;
    if (at_once || (!logs && !notifies))
        return true;
    progress->last_line = logs ? now : progress->last_line;
    progress->last_status = now;
    return show_line(progress, context, clock, &figures, logs, error);
}

void progress_leave_report(const CampaignContext *context)
{
    const char *logs = settings_text(context->settings, SETTING_LOG_DIR);
    g_autoptr(GError) error = NULL;
    g_autofree char *page = logs ? publish_in_logs(context->store, context->id, logs, &error) : NULL;
    if (page)
        log_info("the report is in %s", page);
    else if (error)
        log_warning("cannot leave a report: %s", error->message);
}

void progress_clear(Progress *progress)
{
    g_clear_pointer(&progress->stall_reason, g_free);
}
