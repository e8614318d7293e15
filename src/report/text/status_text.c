#include "report/text/status_text.h"

#include <inttypes.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/records/blind_spot.h"
#include "common/records/guard.h"
#include "db/tables/store_status.h"
#include "llm/client/question_yield.h"
#include "report/data/invocation.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/text/overview_text.h"

#define LISTED_FINDINGS 20
#define LISTED_SOLUTIONS 10
#define SUMMARY_BLOCKERS 5

static void add_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_line(GString *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(g_strchomp(line));
    g_string_append_printf(text, "%s\n", printable);
}

static void add_spend(GString *text, const json_object *llm_usage)
{
    if (json_integer(llm_usage, "llm_calls_total") > 0)
        add_line(text, "  model      %s call%s, %s%s%s", COUNT_OF(llm_usage, "llm_calls_total"),
                 plural(json_integer(llm_usage, "llm_calls_total")),
                 short_cost(json_number(llm_usage, "cost_usd")).text,
                 json_member(llm_usage, "ceiling_usd") ? " of " : "",
                 json_member(llm_usage, "ceiling_usd") ? short_cost(json_number(llm_usage, "ceiling_usd")).text : "");
    Yields yields = yields_from_json(json_member(llm_usage, "kinds"));
    for (int kind = 0; kind < QUESTION_KINDS; kind++) {
        g_autofree char *line = yield_describe(&yields, kind);
        if (yields.of[kind].calls > 0)
            add_line(text, "             %s", line);
    }
}

static void add_activity(GString *text, json_object *project)
{
    g_autofree char *activity = describe_activity(project);
    if (*activity)
        add_line(text, "  at work    %s", activity);
}

static void add_figures(GString *text, const json_object *campaign)
{
    int64_t crashes = json_integer(campaign, "crashes"), hangs = json_integer(campaign, "hangs");
    add_line(text, "  coverage   %" PRId64 " edges, %" PRId64 " inputs, %" PRId64 " crash%s, %" PRId64 " hang%s",
             json_integer(campaign, "edges"), json_integer(campaign, "corpus"), crashes, crashes == 1 ? "" : "es",
             hangs, plural(hangs));
    int64_t cycles = json_integer(campaign, "cycles");
    if (campaign_knows_executions(campaign))
        add_line(text, "  fuzzing    %" PRId64 " executions, %.0f a second, %" PRId64 " cycle%s",
                 json_integer(campaign, "execs"), json_number(campaign, "execs_per_second"), cycles, plural(cycles));

    int64_t solved = json_integer(campaign, "stalls_solved"), failed = json_integer(campaign, "stalls_failed");
    add_line(text,
             "  blockers   %" PRId64 " found: %" PRId64 " solved, %" PRId64 " failed, %" PRId64
             " no longer blocking, %" PRId64 " being worked, %" PRId64 " waiting",
             json_integer(campaign, "stalls_detected"), solved, failed,
             json_integer(campaign, "stalls_processed") - solved - failed, json_integer(campaign, "active_stalls"),
             json_integer(campaign, "queue_size"));
    int64_t gained = json_integer(campaign, "edges_gained");
    g_autofree char *time = describe_time_taken(campaign);
    add_line(text, "  solutions  %" PRId64 " injected, %" PRId64 " imported, %" PRId64 " edge%s gained%s%s",
             json_integer(campaign, "payloads_injected"), json_integer(campaign, "payloads_imported"), gained,
             plural(gained), time ? ", for " : "", time ? time : "");
    int64_t repaired = json_integer(campaign, "inputs_repaired"),
            unconfirmed = json_integer(campaign, "crashes_unconfirmed");
    if (repaired > 0 || unconfirmed > 0)
        add_line(text,
                 "  guards     %" PRId64 " input%s repaired; crashes behind them: %" PRId64 " confirmed, %" PRId64
                 " not reproduced",
                 repaired, plural(repaired), json_integer(campaign, "crashes_confirmed"), unconfirmed);
    add_spend(text, json_member(campaign, "model"));
    if (json_text(campaign, "accepted_at"))
        add_line(text, "  accepted   the target printed \"%s\" at %.19s UTC, for %s/aafl/accepted",
                 json_text(campaign, "accept_marker"), json_text(campaign, "accepted_at"),
                 json_text(campaign, "output"));
}

static void add_guards(GString *text, const json_object *status, const json_object *campaign, const char *heading)
{
    g_autoptr(GPtrArray) guards = status_rows_of(status, "guards", campaign);
    if (guards->len)
        g_string_append(text, heading);
    for (unsigned i = 0; i < guards->len; i++) {
        const json_object *guard = guards->pdata[i];
        g_autofree char *bytes = guard_describe_bytes(json_text(guard, "covered"), json_text(guard, "stored"));
        int64_t repaired = json_integer(guard, "inputs_repaired"), edges = json_integer(guard, "edges_gained");
        bool open = g_str_equal(json_text(guard, "state"), "open");
        add_line(text, "  %-8s  %s: %s; %" PRId64 " input%s repaired, %" PRId64 " edge%s gained%s%s",
                 guard_state_word(guard), json_text(guard, "location"), bytes, repaired, plural(repaired), edges,
                 plural(edges), open ? "" : "; ", open ? "" : json_text(guard, "reason"));
    }
}

static void add_blind_spots(GString *text, const json_object *campaign, const char *gap)
{
    g_auto(GStrv) lines = blind_spots_lines(json_member(campaign, "blind_spots"));
    g_string_append(text, *lines ? gap : "");
    for (char **line = lines; *line; line++)
        add_line(text, "%s", *line);
}

static void add_places(GString *text, json_object *campaign, const char *heading)
{
    json_object *places = json_member(campaign, "blocking");
    g_string_append(text, json_count(places) ? heading : "");
    json_each (place, places) {
        g_autofree char *hidden = describe_hidden(place);
        g_autofree char *head = g_strjoin(", hides ", json_text(place, "location"), hidden, NULL);
        g_autofree char *count = g_strdup_printf(" (%s blockers)", COUNT_OF(place, "blockers"));
        add_line(text, "  %-8s  %-8s  %s: %s%s", json_text(place, "state"), json_text(place, "severity"), head,
                 json_text(place, "reason"), json_integer(place, "blockers") > 1 ? count : "");
    }
    int64_t more = json_integer(campaign, "blocking_places") - (int64_t)json_count(places);
    if (more > 0)
        add_line(text, "  ... and %" PRId64 " more place%s", more, plural(more));
}

static void add_findings(GString *text, json_object *campaign)
{
    json_object *findings = json_member(campaign, "findings");
    int64_t unconfirmed = json_integer(campaign, "unconfirmed_count");
    int64_t unlisted = MAX((int64_t)json_count(findings) - LISTED_FINDINGS, 0);
    g_string_append(text, json_count(findings) || unconfirmed ? "\nFindings\n" : "");
    json_each (finding, findings)
        if (finding_index < LISTED_FINDINGS)
            add_line(text, "  %s  %s (%s input%s)", json_text(finding, "id"), json_text(finding, "title"),
                     COUNT_OF(finding, "count"), plural(json_integer(finding, "count")));
    if (unlisted || unconfirmed)
        add_line(text, "  aafl findings also lists %" PRId64 " more that %s confirmed, and %" PRId64 " that %s not",
                 unlisted, unlisted == 1 ? "is" : "are", unconfirmed, unconfirmed == 1 ? "is" : "are");
}

static void add_solutions(GString *text, const GPtrArray *solutions)
{
    for (unsigned i = solutions->len - MIN(solutions->len, LISTED_SOLUTIONS); i < solutions->len; i++) {
        const json_object *solution = solutions->pdata[i];
        int64_t edges = json_integer(solution, "edges_gained");
        g_autofree char *gain = edges ? g_strdup_printf(", +%" PRId64 " edge%s", edges, plural(edges)) : g_strdup("");
        add_line(text, "  %06" PRId64 "  %-9s  %s (%s%s)%s", json_integer(solution, "number"),
                 json_text(solution, "state"), json_text(solution, "location"), json_text(solution, "method"),
                 json_flag(solution, "replay") ? ", replayed" : "", gain);
    }
}

/* The figures that follow it are those of all runs. `run_seconds` is rounded. */
static char *describe_running_time(const json_object *campaign)
{
    double run = json_number(campaign, "run_seconds"), all = json_number(campaign, "seconds");
    return all - run < 1 ? duration_format(run)
                         : g_strdup_printf("%s (%s in all runs)", short_duration(run).text, short_duration(all).text);
}

static char *describe_state(const json_object *campaign)
{
    const char *state = json_text(campaign, "state");
    g_autofree char *time = describe_running_time(campaign);
    if (g_str_equal(state, "stopped"))
        return g_strdup_printf("stopped after %s", time);
    if (g_str_equal(state, "lost"))
        return g_strdup_printf("lost after %s: aafl-stalld was killed or cannot reach the database", time);
    if (g_str_equal(state, "stalled"))
        return g_strdup_printf("running for %s, stalled: %s", time, json_text(campaign, "stall_reason"));
    return g_strdup_printf("running for %s", time);
}

static void add_campaign(GString *text, const json_object *status, json_object *campaign)
{
    g_autofree char *state = describe_state(campaign);
    g_auto(GStrv) argv = json_texts(campaign, "target");
    g_autofree char *command = g_strjoinv(" ", argv);
    add_line(text, "%s: %s", json_text(campaign, "name"), state);
    add_line(text, "  target     %s", command);
    add_line(text, "  output     %s on %s", json_text(campaign, "output"), json_text(campaign, "host"));
    add_activity(text, campaign);
    add_figures(text, campaign);
    add_guards(text, status, campaign, "\nGuards\n");
    add_blind_spots(text, campaign, "\n");

    add_findings(text, campaign);
    add_places(text, campaign, "\nStill blocking\n");
    g_autoptr(GPtrArray) solutions = status_rows_of(status, "solutions", campaign);
    if (solutions->len) {
        g_string_append(text, "\nLatest solutions\n");
        add_solutions(text, solutions);
    }
}

static void add_arena(GString *text, json_object *arena)
{
    g_autofree char *coverage = describe_coverage(arena);
    const char *reason = json_text(arena, "stop_reason");
    add_line(text, "%s: %s %s %s%s%s", json_text(arena, "name"), json_text(arena, "state"),
             project_is_running(arena) ? "for" : "after", short_duration(json_number(arena, "seconds")).text,
             reason ? ", by: " : "", reason ? reason : "");
    add_line(text, "  run        %s on %s", json_text(arena, "directory"), json_text(arena, "host"));
    add_activity(text, arena);
    add_line(text, "  coverage   %s", coverage);
    add_spend(text, json_member(arena, "model"));
    json_each (finding, json_member(arena, "findings")) {
        g_autofree char *place = describe_finding_place(finding);
        add_line(text, "  finding    %s in %s", json_text(finding, "kind"), place);
    }
    json_each (harness, json_member(arena, "harnesses")) {
        g_autofree char *branches = g_strdup_printf("%s branches", COUNT_OF(harness, "branches"));
        const char *detail = state_is(harness, "admitted") ? branches : json_text(harness, "reason");
        g_string_append(text, harness_index ? "" : "\nHarnesses\n");
        add_line(text, "  %-8s  %s%s%s", json_text(harness, "state"), json_text(harness, "name"), detail ? ": " : "",
                 detail ? detail : "");
    }
}

char *report_status_text(json_object *status)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) projects = status_projects(status);
    each_of (json_object, project, projects) {
        g_string_append(text, project_index ? "\n" : "");
        if (project_is_arena(project))
            add_arena(text, project);
        else
            add_campaign(text, status, project);
    }
    return g_string_free(text, false);
}

char *report_overview_text(json_object *status)
{
    g_autoptr(json_object) printable = json_printable(status);
    g_autoptr(GPtrArray) projects = overview_projects(printable), hosts = overview_hosts(printable);
    GString *text = g_string_new(projects->len > 1 ? "" : "The database holds no project yet.\n");
    each_of (const char, line, projects->len > 1 ? projects : NULL)
        add_line(text, "%s", line);
    each_of (const char, line, hosts->len > 1 ? hosts : NULL)
        g_string_append_printf(text, "%s%s\n", line_index ? "" : "\n", line);
    return g_string_free(text, false);
}

static char *json_in_style(json_object *status, int style)
{
    g_autofree char *valid =
        g_utf8_make_valid(json_object_to_json_string_ext(status, style | JSON_C_TO_STRING_NOSLASHESCAPE), -1);
    GString *text = g_string_new(NULL);
    /* json-c leaves DEL and the C1 controls as they are. */
    for (const char *next = valid;; next = g_utf8_next_char(next)) {
        size_t plain = strcspn(next, "\x7F\xC2");
        g_string_append_len(text, next, (gssize)plain);
        if (!*(next += plain))
            break;
        gunichar character = g_utf8_get_char(next);
        if (g_unichar_iscntrl(character))
            g_string_append_printf(text, "\\u%04x", character);
        else
            g_string_append_unichar(text, character);
    }
    return g_string_free(g_string_append_c(text, '\n'), false);
}

char *report_status_json(json_object *status)
{
    return json_in_style(status, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

char *report_json_line(json_object *status)
{
    return json_in_style(status, JSON_C_TO_STRING_PLAIN);
}

char *report_summary(Store *store, int64_t id, GError **error)
{
    g_autoptr(json_object) status = store_status(store, &(StatusQuery){.campaign = id, .rows = 1}, error);
    if (!status)
        return NULL;
    json_object *campaign = json_object_array_get_idx(json_object_object_get(status, "campaigns"), 0);
    if (!campaign) {
        fail(error, "the campaign is not in the database");
        return NULL;
    }
    GString *text = g_string_new(NULL);
    g_autofree char *time = describe_running_time(campaign);
    add_line(text, "Summary of %s, after %s", json_text(campaign, "name"), time);
    add_figures(text, campaign);
    add_guards(text, status, campaign, "Guards\n");
    add_blind_spots(text, campaign, "");

    if (!campaign_add_places(store, campaign, SUMMARY_BLOCKERS, error))
        return g_string_free(text, true);
    add_places(text, campaign, "Still blocking\n");
    g_autofree char *command = command_on_output(campaign, "explain", NULL);
    add_line(text, "For all that blocks the queue, see %s", command);
    return g_string_free(text, false);
}
