#include "report/data/advice.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/records/blind_spot.h"
#include "report/data/coverage_chart.h"
#include "report/data/invocation.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"

#define MOST_BLOCKERS 3
#define MOST_NAMES 3
#define LATELY 0.8       /* a gain after this share of the time says that more is to come */
#define LONG_QUEUE 100   /* of blockers */
#define NEARLY_SPENT 0.9 /* of a ceiling; the rest may be too little for a call */

/* Takes the command. If an earlier step has the same one, the title becomes one more reason for that step. */
static void advise(json_object *advice, const char *topic, char *command, const char *detail, const char *title, ...)
    G_GNUC_PRINTF(5, 6);
static void advise(json_object *advice, const char *topic, char *command, const char *detail, const char *title, ...)
{
    g_autofree char *taken = command;
    va_list arguments;
    va_start(arguments, title);
    g_autofree char *text = g_strdup_vprintf(title, arguments);
    va_end(arguments);
    json_each (earlier, advice) {
        if (g_str_equal(json_text(earlier, "command"), command)) {
            *text = g_ascii_tolower(*text);
            g_autofree char *both = g_strdup_printf("%s Also %s.", json_text(earlier, "detail"), text);
            json_set_text(earlier, "detail", both);
            return;
        }
    }
    json_object *step = json_append_map(advice);
    json_set_text(step, "topic", topic);
    json_set_text(step, "title", text);
    json_set_text(step, "detail", detail);
    json_set_text(step, "command", command);
}

static char *resume(const json_object *report)
{
    return command_to_resume(report, NULL, NULL);
}

static void on_crashes(json_object *advice, json_object *report, int64_t count, json_object *listed, const char *noun)
{
    const char *replay = json_count(listed) ? json_text(json_object_array_get_idx(listed, 0), "replay") : NULL;
    if (count > 0)
        advise(advice, "crashes", replay ? g_strdup(replay) : command_on_output(report, "findings", NULL),
               replay ? "This replays the first." : "Run this on the host that has them.", "Look into %s %s%s",
               short_count(count).text, noun, plural(count));
}

/* Mutation passes most blockers of lower severity, or they lead nowhere. */
static bool needs_help(const json_object *blocker)
{
    return state_is(blocker, "failed") &&
           g_strv_contains((const char *[]){"critical", "high", NULL}, json_text(blocker, "severity"));
}

static void advise_on_failure(json_object *advice, json_object *report, const json_object *blocker)
{
    int64_t others = -1;
    json_each (other, json_member(report, "blocking"))
        others += needs_help(other) && g_str_equal(json_text(other, "reason"), json_text(blocker, "reason"));
    g_autofree char *more = g_strdup_printf(" and %s more place%s", short_count(others).text, plural(others));
    g_autofree char *detail = g_strconcat("aafl gave up: ", json_text(blocker, "reason"),
                                          ". This shows the condition, and an input that reaches it.", NULL);
    const char *source = json_text(blocker, "source"), *module = json_text(blocker, "module");
    g_autofree char *place = g_path_get_basename(source ? source : module ? module : "");
    g_autofree char *address = g_strjoin("+", place, source ? NULL : json_text(blocker, "address"), NULL);
    advise(advice, "blocker", command_on_output(report, "explain", WORDS("--address", address)), detail,
           "Help the fuzzer past %s%s", json_text(blocker, "location"), others ? more : "");
}

static void on_failures(json_object *advice, json_object *report)
{
    g_autoptr(json_object) reasons = json_object_new_array();
    json_each (blocker, json_member(report, "blocking")) {
        if (!needs_help(blocker) || json_count(reasons) == MOST_BLOCKERS ||
            json_has_text(reasons, json_text(blocker, "reason")))
            continue;
        json_append_text(reasons, json_text(blocker, "reason"));
        advise_on_failure(advice, report, blocker);
    }
    json_object *llm_usage = json_member(report, "model");
    if (json_count(reasons) && !json_integer(llm_usage, "llm_calls_total") && !json_flag(llm_usage, "forbidden"))
        advise(advice, "model", command_to_resume(report, "--set", "LLM_API_PROVIDER=PROVIDER"),
               "No model was asked about them. aafl.conf(5) lists the providers.",
               "Consider a model for the blockers that were given up");
}

static void on_blind_spots(json_object *advice, json_object *report)
{
    json_each (spot, json_member(report, "blind_spots")) {
        /* Most large programs have a long loop, and it seldom hides a check. */
        if (spot_index >= MOST_BLOCKERS || g_strcmp0(json_text(spot, "kind"), "loop") == 0)
            continue;
        g_autofree char *text = blind_spot_text(spot), *detail = g_strconcat("There, ", text, ".", NULL);
        advise(advice, "blind", command_on_output(report, "explain", NULL), detail, "Help aafl see past %s",
               json_text(spot, "location"));
    }
}

static void on_ceiling(json_object *advice, json_object *report)
{
    const json_object *llm_usage = json_member(report, "model");
    double ceiling = json_number(llm_usage, "ceiling_usd"), cost = json_number(llm_usage, "cost_usd");
    g_autofree char *doubled = g_strdup_printf("LLM_CEILING_USD=%g", 2 * ceiling);
    if (ceiling > 0 && cost >= NEARLY_SPENT * ceiling)
        advise(advice, "ceiling", command_to_resume(report, "--set", doubled),
               "This doubles the ceiling. If an arena file has budget.token_ceiling_usd, raise that too.",
               "The model has spent %s of its %s", short_cost(cost).text, short_cost(ceiling).text);
}

/* Takes the command. */
static void on_uncovered(json_object *advice, json_object *report, char *command, const char *remedy)
{
    g_autoptr(GString) detail = g_string_new("The largest: ");
    g_autoptr(json_object) names = json_object_new_array();
    int64_t count = 0, remaining = json_integer(json_member(report, "census"), "remaining");
    json_each (function, json_member(report, "uncovered")) {
        count += !json_flag(function, "entered");
        /* Overloads have one name. */
        if (!json_flag(function, "entered") && json_count(names) < MOST_NAMES)
            json_include_text(names, json_text(function, "name"));
    }
    json_each (name, names)
        g_string_append_printf(detail, "%s%s", name_index ? ", " : "", json_object_get_string(name));
    if (remaining > 0)
        g_string_append_printf(detail, ". %s input%s that aafl has yet to replay may enter some",
                               short_count(remaining).text, plural(remaining));
    g_string_append_printf(detail, ". %s", remedy);
    count = MAX(count, json_integer(json_member(report, "census"), "unentered"));
    if (count > 0)
        advise(advice, "uncovered", command, detail->str, "Reach the %s function%s that no input enters",
               short_count(count).text, plural(count));
    else
        g_free(command);
}

static void on_progress(json_object *advice, json_object *report)
{
    g_autoptr(Chart) chart = chart_new(report);
    bool runs = project_is_running(report);
    if (chart->last_gain > LATELY * chart->seconds)
        advise(advice, "time", runs ? command_on_output(report, "status", WORDS("--watch")) : resume(report),
               runs ? "Leave it running. This follows it." : resuming_note(report),
               "Give it more time: coverage last rose at %s of %s", short_duration(chart->last_gain).text,
               short_duration(chart->seconds).text);
}

static void on_waiting(json_object *advice, json_object *report)
{
    bool runs = project_is_running(report);
    int64_t waiting = json_integer(report, "queue_size"), unseen = json_integer(report, "payloads_unsettled");
    g_autofree char *cores = g_strdup_printf("%u", g_get_num_processors());
    if (waiting > (runs ? LONG_QUEUE : 0))
        advise(advice, "waiting", runs ? command_to_resume(report, "-j", cores) : resume(report),
               runs ? "Stop it, and resume it on all cores. aafl-solverd can also help from other hosts."
                    : resuming_note(report),
               "Let aafl try the %s waiting blocker%s", short_count(waiting).text, plural(waiting));
    bool joined_afl = json_number(report, "fuzzer_seconds") == 0 && json_integer(report, "execs") > 0;
    if (unseen > 0 && !json_integer(report, "payloads_imported") && joined_afl)
        advise(advice, "sync", command_to_sync_often(report),
               "A fuzzer that aafl joined takes them when it syncs. Start it again like this, with its other options.",
               "Let afl-fuzz take the %s input%s that it has not run", short_count(unseen).text, plural(unseen));
}

static void for_campaign(json_object *advice, json_object *report)
{
    if (state_is(report, "lost"))
        advise(advice, "lost", resume(report), resuming_note(report),
               "Start the campaign again: aafl-stalld was killed, or lost the database");
    json_object *findings = json_member(report, "findings");
    if (json_count(findings))
        on_crashes(advice, report, (int64_t)json_count(findings), findings, "finding");
    else if (!json_count(json_member(report, "fixed_findings")))
        on_crashes(advice, report, json_integer(report, "crashes"), json_member(report, "crash_inputs"),
                   "crashing input");
    on_failures(advice, report);
    on_blind_spots(advice, report);
    on_ceiling(advice, report);
    on_progress(advice, report);
    on_waiting(advice, report);
    on_uncovered(advice, report, command_on_output(report, "explain", NULL),
                 "This shows which lie behind a blocker. The others need seeds that use them, or another harness.");
    bool has_source = false;
    json_each (blocker, json_member(report, "blocking"))
        has_source |= json_text(blocker, "source") != NULL;
    if (!has_source && json_count(json_member(report, "blocking")))
        advise(advice, "symbols", g_strdup("make clean && make CC=afl-clang-fast CFLAGS='-O2 -g'"),
               "Do not strip it. The report will then show source lines and their coverage. With make, for example:",
               "Build the target with -g");
}

static void for_arena(json_object *advice, json_object *report)
{
    if (state_is(report, "lost"))
        advise(advice, "lost", resume(report), resuming_note(report),
               "Start the arena again: aafl-harnessd was killed, or lost the database");
    json_object *findings = json_member(report, "findings");
    on_crashes(advice, report, (int64_t)json_count(findings), findings, "finding");
    if (json_text(report, "failure"))
        advise(advice, "build", command_on_arena_file(report, "build"), json_text(report, "failure"),
               "Get the library to build");
    else if (!project_is_running(report) && !json_integer(json_member(report, "harness_counts"), "admitted"))
        advise(advice, "harnesses", command_on_arena_file(report, "analyze"),
               "The list of harnesses says why each was turned down. This shows what the strategies would choose.",
               "No harness was admitted: name other strategies or functions");
    on_ceiling(advice, report);
    on_progress(advice, report);
    on_uncovered(advice, report, command_on_arena_file(report, "arena"),
                 "Name their public callers under functions:, or add inputs under seeds:. Then start a new run.");
    int64_t left_out = (int64_t)json_count(json_member(report, "left_out"));
    if (left_out > 0)
        advise(advice, "left_out", command_on_output(report, "findings", NULL),
               "aafl blamed the harness for these crashes, and lists them as unconfirmed. A real defect may be among "
               "them.",
               "Check the %s call%s left out after a crash", short_count(left_out).text, plural(left_out));
}

json_object *advice_for(json_object *report)
{
    json_object *advice = json_object_new_array();
    bool runs = project_is_running(report);
    (project_is_arena(report) ? for_arena : for_campaign)(advice, report);
    if (json_count(advice) == 0)
        advise(advice, "nothing", command_on_output(report, "status", runs ? WORDS("--watch") : NULL),
               "Nothing crashed, and nothing of weight is known to block the way.",
               runs ? "Leave it running" : "Nothing calls for action");
    return advice;
}
