#include "report/html/campaign_page.h"

#include "common/base/text.h"
#include "common/records/guard.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/html/finding_section.h"
#include "report/html/markup.h"

#define UNFOLDED_BLOCKERS 3
#define UNFOLDED_CRASHES 1

void campaign_page_tiles(GString *page, json_object *report)
{
    g_autofree char *execs = g_strdup_printf("%s executions", short_amount(json_number(report, "execs")).text);
    g_autofree char *gained = g_strconcat("+", COUNT_OF(report, "edges_gained"), NULL);
    g_autofree char *kept = g_strdup_printf("edges, from %s input%s", COUNT_OF(report, "payloads_imported"),
                                            plural(json_integer(report, "payloads_imported")));
    g_autofree char *found = g_strdup_printf("of %s found", COUNT_OF(report, "stalls_detected"));
    g_autofree char *open = describe_open_blockers(report);
    g_autofree char *hangs =
        g_strdup_printf("and %s hang%s", COUNT_OF(report, "hangs"), plural(json_integer(report, "hangs")));
    markup_tile(page, "cover", "Edges", COUNT_OF(report, "edges"), execs);
    markup_tile(page, "gain", "Gained by aafl", gained, kept);
    markup_tile(page, "", "Blockers solved", COUNT_OF(report, "stalls_solved"), found);
    markup_tile(page, "", "Still blocking", short_count(campaign_count_open(report, NULL)).text, open);
    markup_tile(page, json_integer(report, "crashes") ? "bad" : "", "Crashes", COUNT_OF(report, "crashes"), hangs);
}

static void add_gains(GString *page, json_object *report)
{
    g_autofree char *note = g_strdup_printf(
        "aafl handed the fuzzer %s input%s, and it kept %s. An edge counts as gained if no earlier input had it; what "
        "the fuzzer then found from there is not counted.",
        COUNT_OF(report, "payloads_injected"), plural(json_integer(report, "payloads_injected")),
        COUNT_OF(report, "payloads_imported"));
    markup_section(page, "gains", "What aafl gained",
                   json_integer(report, "payloads_injected") ? note : "It has handed the fuzzer no input.");
    if (json_text(report, "accepted_at"))
        markup(page, "<p>The target printed <code>%s</code> for the input <code>%s/aafl/accepted</code>.</p>\n",
               shown(report, "accept_marker"), shown(report, "output"));
    markup_table(page, json_member(report, "gains"),
                 COLUMNS({"Past the branch", "location", COLUMN_CODE}, {"Method", "method", COLUMN_TEXT},
                         {"Edges", "gained", COLUMN_COUNT}, {"Inputs", "inputs", COLUMN_COUNT},
                         {"First at", "seconds", COLUMN_TIME}));
}

static void add_guards(GString *page, json_object *guards)
{
    if (!json_count(guards))
        return;
    json_each (guard, guards) {
        g_autofree char *bytes = guard_describe_bytes(json_text(guard, "covered"), json_text(guard, "stored"));
        g_autofree char *text = g_strjoin("; ", bytes, state_is(guard, "open") ? NULL : shown(guard, "reason"), NULL);
        json_set_text(guard, "description", text);
    }
    markup_section(page, "guards", "Guards", "Checksums that aafl fuzzes behind, repairing each find.");
    markup_table(page, guards,
                 COLUMNS({"State", "state", COLUMN_BADGE}, {"Check", "location", COLUMN_CODE},
                         {"Bytes", "description", COLUMN_TEXT}, {"Repaired", "inputs_repaired", COLUMN_COUNT},
                         {"Edges", "edges_gained", COLUMN_COUNT}));
}

static void add_blocker(GString *page, json_object *blocker, bool unfolded)
{
    g_auto(GStrv) tags = json_texts(blocker, "tags");
    g_autofree char *structure = g_strjoinv(", ", tags);
    g_autofree char *branch = g_strdup_printf("%s in %s", shown(blocker, "address"), shown(blocker, "module"));
    markup(page,
           "<details class=\"branch\" %s><summary><h3><span class=\"badge\" data-is=\"%s\">%s</span>%s</h3> "
           "<span class=\"note\">%s",
           unfolded ? "open" : "", shown(blocker, "severity"), shown(blocker, "severity"), shown(blocker, "location"),
           shown(blocker, "state"));
    if (state_is(blocker, "failed"))
        markup(page, " after %s attempt%s", COUNT_OF(blocker, "attempts"), plural(json_integer(blocker, "attempts")));
    if (json_integer(blocker, "blockers") > 1)
        markup(page, "; the worst of %s blockers here", COUNT_OF(blocker, "blockers"));
    markup(page, "</span></summary>\n<dl>\n");
    markup_term(page, "Why", json_text(blocker, "reason"), false);
    markup_term(page, "Condition", json_text(blocker, "condition"), true);
    markup_term(page, "Input bytes", json_text(blocker, "bytes"), true);
    markup_term(page, "Structure", *structure ? structure : NULL, false);
    markup_term(page, "Rank", json_text(blocker, "rank_reason"), false);
    markup_term(page, "Branch", branch, true);
    markup(page, "</dl>\n");
    markup_evidence(page, blocker, "An input that reaches it");
    markup(page, "</details>\n");
}

static void add_blocking(GString *page, json_object *report)
{
    g_autofree char *open = describe_open_blockers(report);
    g_autofree char *note = g_strdup_printf("Branches that inputs reach and never take, the worst first: %s.", open);
    markup_section(page, "blocking", "What still blocks", *open ? note : "No blocker is open.");
    g_autoptr(json_object) rest = json_object_new_array();
    int64_t listed = 0;
    json_each (blocker, json_member(report, "blocking")) {
        listed += json_integer(blocker, "blockers");
        if (json_member(blocker, "dump") || json_member(blocker, "excerpt"))
            add_blocker(page, blocker, blocker_index < UNFOLDED_BLOCKERS);
        else
            json_object_array_add(rest, json_object_get(blocker));
    }
    markup_table(page, rest,
                 COLUMNS({"Severity", "severity", COLUMN_BADGE}, {"Branch", "location", COLUMN_CODE},
                         {"State", "state", COLUMN_TEXT}, {"Why", "reason", COLUMN_TEXT}));
    if (listed < campaign_count_open(report, NULL))
        markup(page, "<p class=\"note\">%s more, of lower rank, are in the database.</p>\n",
               short_count(campaign_count_open(report, NULL) - listed).text);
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

void campaign_page_sections(GString *page, json_object *report)
{
    add_gains(page, report);
    add_guards(page, json_member(report, "guards"));
    add_blocking(page, report);
    add_blind_spots(page, json_member(report, "blind_spots"));
    add_functions(page, report);
    add_findings(page, report);
    add_crashes(page, report);
}
