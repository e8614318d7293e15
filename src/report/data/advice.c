#include "report/data/advice.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/records/blind_spot.h"
#include "report/data/coverage_chart.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"

#define MOST_BLOCKERS 3
#define MOST_NAMES 3
#define LATELY 0.8       /* a gain after this share of the time says that more is to come */
#define LONG_QUEUE 100   /* of blockers */
#define NEARLY_SPENT 0.9 /* of a ceiling; the rest may be too little for a call */

static json_object *advise(json_object *advice, const char *topic, const char *detail, const char *title, ...)
    G_GNUC_PRINTF(4, 5);
static json_object *advise(json_object *advice, const char *topic, const char *detail, const char *title, ...)
{
    va_list arguments;
    va_start(arguments, title);
    g_autofree char *text = g_strdup_vprintf(title, arguments);
    va_end(arguments);
    json_object *step = json_append_map(advice);
    json_set_text(step, "topic", topic);
    json_set_text(step, "title", text);
    json_set_text(step, "detail", detail);
    json_set_text(step, "command", NULL);
    return step;
}

static void on_crashes(json_object *advice, int64_t count, json_object *listed, const char *noun)
{
    if (count <= 0)
        return;
    json_object *step = advise(advice, "crashes", "This replays the first:", "Look into %s %s%s",
                               short_count(count).text, noun, plural(count));
    if (json_count(listed))
        json_set_text(step, "command", json_text(json_object_array_get_idx(listed, 0), "replay"));
    else
        json_set_text(step, "detail", "They are in the crashes directory of each instance, on the campaign's host.");
}

static void on_failures(json_object *advice, json_object *report)
{
    int given = 0;
    json_each (blocker, json_member(report, "blocking")) {
        /* Mutation passes most blockers of lower severity, or they lead nowhere. */
        bool matters = g_strv_contains((const char *[]){"critical", "high", NULL}, json_text(blocker, "severity"));
        if (!matters || !state_is(blocker, "failed") || given++ >= MOST_BLOCKERS)
            continue;
        g_autofree char *detail = g_strconcat("aafl gave up: ", json_text(blocker, "reason"), ".", NULL);
        advise(advice, "blocker", detail, "Help the fuzzer past %s", json_text(blocker, "location"));
    }
    json_object *llm_usage = json_member(report, "model");
    if (given > 0 && !json_integer(llm_usage, "llm_calls_total") && !json_flag(llm_usage, "forbidden"))
        advise(advice, "model", "No model was asked about these. LLM_API_PROVIDER in aafl.conf(5) names one.",
               "Consider a model for the blockers that were given up");
}

static void on_blind_spots(json_object *advice, json_object *spots)
{
    json_each (spot, spots) {
        /* Most large programs have a long loop, and it seldom hides a check. */
        if (spot_index >= MOST_BLOCKERS || g_strcmp0(json_text(spot, "kind"), "loop") == 0)
            continue;
        g_autofree char *text = blind_spot_text(spot), *detail = g_strconcat("There, ", text, ".", NULL);
        advise(advice, "blind", detail, "Help aafl see past %s", json_text(spot, "location"));
    }
}

static void on_ceiling(json_object *advice, json_object *llm_usage)
{
    if (json_number(llm_usage, "ceiling_usd") > 0 &&
        json_number(llm_usage, "cost_usd") >= NEARLY_SPENT * json_number(llm_usage, "ceiling_usd"))
        advise(advice, "ceiling", "Raise budget.token_ceiling_usd or LLM_CEILING_USD if the model should go on.",
               "The model has spent %s of its %s", short_cost(json_number(llm_usage, "cost_usd")).text,
               short_cost(json_number(llm_usage, "ceiling_usd")).text);
}

static void on_uncovered(json_object *advice, json_object *report, const char *remedy)
{
    g_autoptr(GString) detail = g_string_new("The largest: ");
    int64_t count = 0;
    json_each (function, json_member(report, "uncovered"))
        if (!json_flag(function, "entered") && count++ < MOST_NAMES)
            g_string_append_printf(detail, "%s%s", count > 1 ? ", " : "", json_text(function, "name"));
    g_string_append_printf(detail, ". %s", remedy);
    count = MAX(count, json_integer(json_member(report, "census"), "unentered"));
    if (count > 0)
        advise(advice, "uncovered", detail->str, "Reach the %s function%s that no input enters",
               short_count(count).text, plural(count));
}

static void on_progress(json_object *advice, json_object *report, const char *resuming)
{
    g_autoptr(Chart) chart = chart_new(report);
    double last = chart_last_gain(chart);
    if (last > LATELY * chart->seconds)
        advise(advice, "time", project_is_running(report) ? "Leave it running." : resuming,
               "Give it more time: coverage last rose at %s of %s", short_duration(last).text,
               short_duration(chart->seconds).text);
}

static void for_campaign(json_object *advice, json_object *report)
{
    static const char resuming[] = "Run the same command again: it resumes.";
    if (state_is(report, "lost"))
        advise(advice, "lost", resuming, "Start the campaign again: aafl-stalld was killed, or lost the database");
    json_object *findings = json_member(report, "findings");
    if (json_count(findings))
        on_crashes(advice, (int64_t)json_count(findings), findings, "finding");
    else if (!json_count(json_member(report, "fixed_findings")))
        on_crashes(advice, json_integer(report, "crashes"), json_member(report, "crash_inputs"), "crashing input");
    on_failures(advice, report);
    on_blind_spots(advice, json_member(report, "blind_spots"));
    on_ceiling(advice, json_member(report, "model"));
    int64_t waiting = json_integer(report, "queue_size"), unseen = json_integer(report, "payloads_unsettled");
    if (waiting > (project_is_running(report) ? LONG_QUEUE : 0))
        advise(advice, "waiting",
               project_is_running(report) ? "Raise -j, or start aafl-solverd on more cores or hosts." : resuming,
               "Let aafl try the %s waiting blocker%s", short_count(waiting).text, plural(waiting));
    if (unseen > 0 && !json_integer(report, "payloads_imported"))
        advise(advice, "sync", "A fuzzer that aafl joined takes them when it syncs: start it with AFL_SYNC_TIME=1.",
               "Let afl-fuzz take the %s input%s that it has not run", short_count(unseen).text, plural(unseen));
    on_progress(advice, report, resuming);
    on_uncovered(advice, report,
                 "They may lie behind a blocker. If not, add seeds that use them, or let aafl arena write harnesses.");
    bool has_source = false;
    json_each (blocker, json_member(report, "blocking"))
        has_source |= json_text(blocker, "source") != NULL;
    if (!has_source && json_count(json_member(report, "blocking")))
        advise(advice, "symbols", "The blockers will then show their source lines.", "Build the target with -g");
}

static void for_arena(json_object *advice, json_object *report)
{
    static const char resuming[] = "Run aafl arena again with --resume.";
    if (state_is(report, "lost"))
        advise(advice, "lost", resuming, "Start the arena again: aafl-harnessd was killed, or lost the database");
    json_object *findings = json_member(report, "findings");
    on_crashes(advice, (int64_t)json_count(findings), findings, "finding");
    if (json_text(report, "failure"))
        advise(advice, "build", json_text(report, "failure"), "Get the library to build");
    else if (!project_is_running(report) && !json_integer(json_member(report, "harness_counts"), "admitted"))
        advise(advice, "harnesses", "The list of harnesses says why each was turned down.",
               "No harness was admitted: name other strategies or functions");
    on_ceiling(advice, json_member(report, "model"));
    on_progress(advice, report, resuming);
    on_uncovered(advice, report, "Name their public callers under functions:, or add inputs under seeds:.");
    int64_t left_out = (int64_t)json_count(json_member(report, "left_out"));
    if (left_out > 0)
        advise(advice, "left_out", "aafl blamed the harness for these crashes. A real defect may hide among them.",
               "Check the %s call%s left out after a crash", short_count(left_out).text, plural(left_out));
}

json_object *advice_for(json_object *report)
{
    json_object *advice = json_object_new_array();
    (project_is_arena(report) ? for_arena : for_campaign)(advice, report);
    if (json_count(advice) == 0)
        advise(advice, "nothing", "Nothing crashed, and nothing of weight is known to block the way.",
               project_is_running(report) ? "Leave it running" : "Nothing calls for action");
    return advice;
}
