#include "report/html/campaign_page.h"

#include "common/base/text.h"
#include "common/records/guard.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/html/finding_section.h"
#include "report/html/markup.h"
#include "report/html/source_section.h"

#define UNFOLDED_BLOCKERS 3
#define UNFOLDED_CRASHES 1

static void add_line_tile(GString *page, const json_object *coverage)
{
    g_autofree char *percent =
        g_strdup_printf("%.1f%%", 100 * json_number(coverage, "covered") / MAX(json_number(coverage, "lines"), 1));
    g_autofree char *lines = g_strdup_printf("%s of %s", COUNT_OF(coverage, "covered"), COUNT_OF(coverage, "lines"));
    if (coverage)
        markup_tile(page, "", "Lines run", percent, lines);
}

void campaign_page_tiles(GString *page, json_object *report)
{
    g_autofree char *execs = g_strdup_printf("%s executions", short_amount(json_number(report, "execs")).text);
    g_autofree char *gained = g_strconcat("+", COUNT_OF(report, "edges_gained"), NULL);
    g_autofree char *time = describe_time_taken(report);
    g_autofree char *cost = g_strdup_printf("edges%s%s%s", json_integer(report, "build") > 1 ? " of all builds" : "",
                                            time ? ", for " : "", time ? time : "");
    g_autofree char *blockers = g_strdup_printf("places; %s blocker%s solved", COUNT_OF(report, "stalls_solved"),
                                                plural(json_integer(report, "stalls_solved")));
    int64_t crashes = json_integer(report, "crashes"), findings = (int64_t)json_count(json_member(report, "findings"));
    g_autofree char *inputs =
        g_strdup_printf("%s crashing input%s, %s hang%s", COUNT_OF(report, "crashes"), plural(crashes),
                        COUNT_OF(report, "hangs"), plural(json_integer(report, "hangs")));
    g_autofree char *hangs =
        g_strdup_printf("and %s hang%s", COUNT_OF(report, "hangs"), plural(json_integer(report, "hangs")));
    markup_tile(page, "cover", "Edges", COUNT_OF(report, "edges"), campaign_knows_executions(report) ? execs : "");
    markup_tile(page, "gain", "Found first by aafl", gained, cost);
    add_line_tile(page, json_member(report, "line_coverage"));
    markup_tile(page, "", "Known to block", COUNT_OF(report, "blocking_places"), blockers);
    if (findings)
        markup_tile(page, "bad", "Findings", short_count(findings).text, inputs);
    else
        markup_tile(page, crashes ? "bad" : "", "Crashes", COUNT_OF(report, "crashes"), hangs);
}

static void add_balance(GString *page, json_object *report)
{
    double spent = json_number(report, "aafl_seconds"), fuzzed = json_number(report, "fuzzer_seconds");
    if (spent + fuzzed == 0)
        return;
    markup(page, "<p>aafl worked for %s of a core", short_duration(spent).text);
    if (fuzzed > 0)
        markup(page, ", and paused the fuzzer for %s of that. The fuzzer ran for %s",
               short_duration(json_number(report, "taken_seconds")).text, short_duration(fuzzed).text);
    markup(page, ".%s</p>\n",
           json_integer(report, "edges_gained") ? " The fuzzer might have found some of these edges by itself." : "");
}

static int longest_first(const void *first, const void *second)
{
    double a = json_number(*(json_object *const *)first, "seconds"),
           b = json_number(*(json_object *const *)second, "seconds");
    return (a < b) - (a > b);
}

/* Tracing has counters of the same form, but makes no candidate. */
static void add_tactics(GString *page, json_object *tactics)
{
    g_autoptr(json_object) rows = json_object_new_array();
    if (!json_object_is_type(tactics, json_type_object))
        return;
    json_object_object_foreach (tactics, name, counts) {
        bool is_tracing = g_str_equal(name, "trace");
        json_object *row = json_append_map(rows);
        json_set_text(row, "name", is_tracing ? "(tracing inputs)" : name);
        json_share(row, counts, "tries", "seconds", is_tracing ? NULL : "wins", "edges", NULL);
    }
    json_object_array_sort(rows, longest_first);
    if (!json_count(rows))
        return;
    markup(page, "<details><summary>Where the time for solving went</summary>\n");
    markup_table(page, rows,
                 COLUMNS({"Tactic", "name", COLUMN_TEXT}, {"Time", "seconds", COLUMN_TIME},
                         {"Tries", "tries", COLUMN_COUNT}, {"Successes", "wins", COLUMN_COUNT},
                         {"Edges in the quick pass", "edges", COLUMN_COUNT}));
    markup(page, "</details>\n");
}

static void add_gains(GString *page, json_object *report)
{
    g_autofree char *note = g_strdup_printf(
        "aafl handed the fuzzer %s input%s, and it kept %s. An edge counts if no earlier input had it; what the fuzzer "
        "then found from there does not. A near miss is an input that reached new code, though not past the branch "
        "that it was made for.",
        COUNT_OF(report, "payloads_injected"), plural(json_integer(report, "payloads_injected")),
        COUNT_OF(report, "payloads_imported"));
    markup_section(page, "gains", "What aafl brought, and what it cost",
                   json_integer(report, "payloads_injected") ? note : "It has handed the fuzzer no input.");
    add_balance(page, report);
    if (json_text(report, "accepted_at"))
        markup(page, "<p>The target printed <code>%s</code> for the input <code>%s/aafl/accepted</code>.</p>\n",
               shown(report, "accept_marker"), shown(report, "output"));
    markup_table(page, json_member(report, "gains"),
                 COLUMNS({"Where", "location", COLUMN_CODE}, {"Method", "method", COLUMN_TEXT},
                         {"Edges", "gained", COLUMN_COUNT}, {"Inputs", "inputs", COLUMN_COUNT},
                         {"First at", "seconds", COLUMN_TIME}));
    add_tactics(page, json_member(report, "tactics"));
}

static void add_guards(GString *page, json_object *guards)
{
    if (!json_count(guards))
        return;
    json_each (guard, guards) {
        g_autofree char *bytes = guard_describe_bytes(json_text(guard, "covered"), json_text(guard, "stored"));
        g_autofree char *text = g_strjoin("; ", bytes, state_is(guard, "open") ? NULL : shown(guard, "reason"), NULL);
        json_set_text(guard, "description", text);
        json_set_text(guard, "word", guard_state_word(guard));
    }
    markup_section(page, "guards", "Guards", "Checksums that aafl fuzzes behind, repairing each new input.");
    markup_table(page, guards,
                 COLUMNS({"State", "word", COLUMN_BADGE}, {"Check", "location", COLUMN_CODE},
                         {"Bytes", "description", COLUMN_TEXT}, {"Repaired", "inputs_repaired", COLUMN_COUNT},
                         {"Edges", "edges_gained", COLUMN_COUNT}));
}

static void add_blocker(GString *page, json_object *blocker, bool unfolded)
{
    g_auto(GStrv) tags = json_texts(blocker, "tags");
    g_autofree char *structure = g_strjoinv(", ", tags);
    g_autofree char *branch = g_strdup_printf("%s in %s", shown(blocker, "address"), shown(blocker, "module"));
    g_autofree char *hidden = describe_hidden(blocker);
    g_autofree char *rank = g_strjoin(": ", shown(blocker, "severity"), json_text(blocker, "rank_reason"), NULL);
    markup(page, "<details class=\"branch\" %s><summary><h3>%s</h3> ", unfolded ? "open" : "",
           shown(blocker, "location"));
    if (hidden)
        markup(page, "<span class=\"badge gain\">hides %s</span> ", hidden);
    markup(page, "<span class=\"note\">%s", shown(blocker, "state"));
    if (state_is(blocker, "failed"))
        markup(page, " after %s attempt%s", COUNT_OF(blocker, "attempts"), plural(json_integer(blocker, "attempts")));
    if (json_integer(blocker, "blockers") > 1)
        markup(page, "; the worst of %s blockers here", COUNT_OF(blocker, "blockers"));
    markup(page, "</span></summary>\n<dl>\n");
    markup_term(page, "Why", json_text(blocker, "reason"), false);
    markup_term(page, "Condition", json_text(blocker, "condition"), true);
    markup_term(page, "Input bytes", json_text(blocker, "bytes"), true);
    markup_term(page, "Hides", json_text(blocker, "hides"), false);
    markup_term(page, "Structure", *structure ? structure : NULL, false);
    markup_term(page, "Severity", rank, false);
    markup_term(page, "Branch", branch, true);
    markup(page, "</dl>\n");
    markup_evidence(page, blocker, "An input that reaches it");
    markup(page, "</details>\n");
}

static void add_blocking(GString *page, json_object *report)
{
    int64_t open = campaign_count_open(report, NULL), places = json_integer(report, "blocking_places");
    g_autofree char *note = g_strdup_printf("Inputs reach %s side%s of a branch and never take %s, at %s place%s. The "
                                            "place that hides most code comes first.",
                                            short_count(open).text, plural(open), open == 1 ? "it" : "them",
                                            short_count(places).text, plural(places));
    markup_section(
        page, "blocking", "What still blocks",
        open ? note : "No blocker is queued. A campaign queues only those that have lasted; aafl explain shows all.");
    g_autoptr(json_object) rest = json_object_new_array();
    json_each (blocker, json_member(report, "blocking")) {
        if (json_member(blocker, "dump") || json_member(blocker, "excerpt"))
            add_blocker(page, blocker, blocker_index < UNFOLDED_BLOCKERS);
        else
            json_object_array_add(rest, json_object_get(blocker));
    }
    markup_table(page, rest,
                 COLUMNS({"Place", "location", COLUMN_CODE}, {"Lines hidden", "hidden_lines", COLUMN_COUNT},
                         {"State", "state", COLUMN_TEXT}, {"Why", "reason", COLUMN_TEXT}));
}

static void add_blind_spots(GString *page, json_object *spots)
{
    if (!json_count(spots))
        return;
    markup_section(page, "blind", "Blind spots",
                   "The input reaches these, and aafl cannot follow it further. The checks behind them are not listed "
                   "as blockers.");
    markup_table(page, spots,
                 COLUMNS({"Where", "location", COLUMN_CODE}, {"What", "what", COLUMN_TEXT},
                         {"Input bytes", "bytes", COLUMN_CODE}, {"Remedy", "remedy", COLUMN_TEXT}));
}

static void add_functions(GString *page, json_object *report)
{
    json_object *census = json_member(report, "census");
    int64_t total = json_integer(census, "functions"), remaining = json_integer(census, "remaining");
    markup_section(page, "functions", "Uncovered functions", NULL);
    markup(page, "<p class=\"note\">");
    if (total > 0)
        markup(page, "The queue enters %s of the target's %s functions. Any others are listed, the largest first.",
               short_count(total - json_integer(census, "unentered")).text, short_count(total).text);
    else if (json_text(census, "failure"))
        markup(page, "Unknown: %s.", shown(census, "failure"));
    else
        markup(page, "Unknown: %s.", census ? "the target has no symbols" : "the queue has not been replayed yet");
    if (total > 0 && remaining > 0)
        markup(page, " %s of its inputs have yet to be replayed, and may enter more.", short_count(remaining).text);
    markup(page, "</p>\n");
    markup_table(page, json_member(report, "uncovered"),
                 COLUMNS({"Function", "name", COLUMN_CODE}, {"Source", "source", COLUMN_CODE},
                         {"Bytes of code", "code_bytes", COLUMN_COUNT}));
}

static void add_findings(GString *page, json_object *report)
{
    json_object *open = json_member(report, "findings"), *unconfirmed = json_member(report, "unconfirmed_findings");
    size_t fixed = json_count(json_member(report, "fixed_findings"));
    if (!json_count(open) && !json_count(unconfirmed) && !fixed)
        return;
    g_autofree char *note = g_strdup_printf("The crashes and hangs, one for each bug: %zu confirmed, %zu unconfirmed "
                                            "and %zu fixed.",
                                            json_count(open), json_count(unconfirmed), fixed);
    markup_section(page, "findings", "Findings", note);
    markup_findings(page, open);
    markup_unconfirmed_findings(page, unconfirmed);
}

static void add_crashes(GString *page, json_object *report)
{
    json_object *crashes = json_member(report, "crash_inputs");
    int64_t count = MAX(json_integer(report, "crashes"), (int64_t)json_count(crashes));
    g_autofree char *note = g_strdup_printf("%s input%s crashed the target. Several may show one defect.",
                                            short_count(count).text, plural(count));
    markup_section(page, "crashes", "What crashed", count ? note : "Nothing.");
    g_autoptr(json_object) rest = json_object_new_array();
    json_each (crash, crashes) {
        if (!json_member(crash, "dump")) {
            json_object_array_add(rest, json_object_get(crash));
            continue;
        }
        markup(page,
               "<details class=\"branch\" %s><summary><h3>%s</h3> <span class=\"note\">at %s%s</span></summary>\n"
               "<pre class=\"command\">%s</pre>\n",
               crash_index < UNFOLDED_CRASHES ? "open" : "",
               json_text(crash, "signal") ? shown(crash, "signal") : "Crash", shown(crash, "found_at"),
               json_flag(crash, "behind_guards") ? ", found behind a guard" : "", shown(crash, "replay"));
        markup_evidence(page, crash, "The input");
        markup(page, "</details>\n");
    }
    markup_table(page, rest, COLUMNS({"Signal", "signal", COLUMN_TEXT}, {"Input", "path", COLUMN_CODE}));
    if (count > (int64_t)json_count(crashes))
        markup(page, "<p class=\"note\">%s are not listed: see <code>%s/*/crashes</code> on %s.</p>\n",
               short_count(count - (int64_t)json_count(crashes)).text, shown(report, "output"), shown(report, "host"));
    if (json_integer(report, "crashes_unconfirmed"))
        markup(page, "<p class=\"note\">%s more crashed only with the guards bypassed, and are unconfirmed.</p>\n",
               COUNT_OF(report, "crashes_unconfirmed"));
}

void campaign_page_sections(GString *page, json_object *report, const char *lcov)
{
    g_autofree char *source = source_section(report, lcov);
    add_gains(page, report);
    add_guards(page, json_member(report, "guards"));
    add_blocking(page, report);
    add_blind_spots(page, json_member(report, "blind_spots"));
    g_string_append(page, source);
    add_functions(page, report);
    add_findings(page, report);
    add_crashes(page, report);
}
