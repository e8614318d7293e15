#include "report/html/arena_page.h"

#include "common/base/text.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/html/finding_section.h"
#include "report/html/markup.h"

static int64_t count_entered(json_object *report)
{
    int64_t count = 0;
    json_each (function, json_member(arena_foremost_build(report), "functions"))
        count += json_flag(function, "entered");
    return count;
}

static int64_t count_generated(json_object *report)
{
    int64_t count = 0;
    json_each (harness, json_member(report, "harnesses"))
        count += state_is(harness, "admitted") && g_str_equal(shown(harness, "origin"), "generated");
    return count;
}

void arena_page_tiles(GString *page, json_object *report)
{
    json_object *build = arena_foremost_build(report);
    json_object *coverage = json_member(build, "coverage"), *counts = json_member(report, "harness_counts");
    json_object *figures = coverage ? coverage : report;
    g_autofree char *percent =
        g_strdup_printf("%.1f%%", 100 * json_number(figures, "covered") / MAX(json_number(figures, "branches"), 1));
    g_autofree char *branches =
        g_strdup_printf("%s of %s", COUNT_OF(figures, "covered"), COUNT_OF(figures, "branches"));
    markup_tile(page, "cover", "Branches covered", percent, branches);
    g_autofree char *gained = g_strconcat("+", COUNT_OF(coverage, "gained_over_own"), NULL);
    if (json_integer(coverage, "covered_by_own"))
        markup_tile(page, "gain", "Gained by aafl", gained, "beyond its own harnesses");
    g_autofree char *functions = g_strdup_printf("of %zu", json_count(json_member(build, "functions")));
    if (coverage)
        markup_tile(page, "", "Functions entered", short_count(count_entered(report)).text, functions);
    g_autofree char *others =
        g_strdup_printf("%s pruned, %s rejected", COUNT_OF(counts, "pruned"), COUNT_OF(counts, "rejected"));
    markup_tile(page, "", "Harnesses kept", short_count(count_generated(report)).text, others);
    int64_t found = (int64_t)json_count(json_member(report, "findings"));
    g_autofree char *unconfirmed =
        g_strdup_printf("and %zu unconfirmed", json_count(json_member(report, "unconfirmed_findings")));
    markup_tile(page, found ? "bad" : "", "Findings", short_count(found).text, unconfirmed);
}

static json_object *harnesses_where(json_object *report, bool admitted)
{
    json_object *chosen = json_object_new_array();
    json_each (harness, json_member(report, "harnesses"))
        if (state_is(harness, "admitted") == admitted)
            json_object_array_add(chosen, json_object_get(harness));
    return chosen;
}

static void add_gains(GString *page, json_object *report)
{
    g_autoptr(json_object) kept = harnesses_where(report, true);
    markup_section(page, "gains", "What aafl gained",
                   json_count(kept)
                       ? "The harnesses that were kept. “Its alone” counts the branches that no other covers; "
                         "the library's own are counted apart."
                       : "No harness has been admitted.");
    markup_table(page, kept,
                 COLUMNS({"Harness", "name", COLUMN_CODE}, {"Tier", "tier", COLUMN_TEXT},
                         {"Cost", "cost_usd", COLUMN_COST}, {"Strategy", "strategy", COLUMN_TEXT},
                         {"Branches", "branches", COLUMN_COUNT}, {"Its alone", "unique_branches", COLUMN_COUNT},
                         {"Fuzzed", "fuzz_seconds", COLUMN_TIME}, {"Solved inputs", "solutions", COLUMN_COUNT}));
    json_each (other, json_member(report, "configurations")) {
        json_object *coverage = json_member(other, "coverage");
        markup(page, "<p>The configuration <code>%s</code>: ", shown(other, "name"));
        if (coverage)
            markup(page, "%s of %s branches.</p>\n", COUNT_OF(coverage, "covered"), COUNT_OF(coverage, "branches"));
        else
            markup(page, "not built. %s</p>\n", shown(other, "failure"));
    }
}

static void add_blocking(GString *page, json_object *report)
{
    g_autoptr(json_object) others = harnesses_where(report, false);
    json_object *left_out = json_member(report, "left_out"), *not_callable = json_member(report, "not_callable");
    bool has_any = json_count(others) || json_count(left_out) || json_count(not_callable) ||
                   json_count(json_member(report, "restrictions"));
    markup_section(page, "blocking", "What still blocks",
                   has_any ? NULL
                   : json_member(report, "coverage")
                       ? "No harness was turned down, and every public function can be called."
                       : "Unknown without the library's build.");
    markup_table(
        page, not_callable,
        COLUMNS({"Function that no harness can call", "function", COLUMN_CODE}, {"Why", "reason", COLUMN_TEXT}));
    markup_table(page, left_out,
                 COLUMNS({"Call left out after a crash", "function", COLUMN_CODE},
                         {"The failing calls", "calls", COLUMN_CODE}, {"Why", "reason", COLUMN_TEXT}));
    markup_table(page, json_member(report, "restrictions"),
                 COLUMNS({"Restricted function", "function", COLUMN_CODE}, {"Restriction", "restriction", COLUMN_TEXT},
                         {"Uncovered branches behind it", "branches", COLUMN_COUNT}, {"Why", "reason", COLUMN_TEXT}));
    markup_table(page, others,
                 COLUMNS({"Harness that is not fuzzed", "name", COLUMN_CODE}, {"Tier", "tier", COLUMN_TEXT},
                         {"Cost", "cost_usd", COLUMN_COST}, {"Fate", "state", COLUMN_BADGE},
                         {"Why", "reason", COLUMN_TEXT}));
}

static void add_functions(GString *page, json_object *report)
{
    size_t total = json_count(json_member(arena_foremost_build(report), "functions"));
    g_autofree char *note = g_strdup_printf(
        "The generated harnesses enter %s of %s functions. Any others come first, then those with branches left.",
        short_count(count_entered(report)).text, short_count((int64_t)total).text);
    markup_section(page, "functions", "Uncovered functions",
                   total ? note : "Unknown: the library was not built, or its build is on another host.");
    json_each (function, json_member(report, "uncovered")) {
        g_autofree char *place = g_strdup_printf("%s:%s", shown(function, "file"), shown(function, "line"));
        json_set_text(function, "place", place);
        json_set_text(function, "reach", json_flag(function, "entered") ? "yes" : "never");
    }
    markup_table(page, json_member(report, "uncovered"),
                 COLUMNS({"Function", "name", COLUMN_CODE}, {"Source", "place", COLUMN_CODE},
                         {"Entered", "reach", COLUMN_TEXT}, {"Branches covered", "covered", COLUMN_SHARE}));
}

static void add_findings(GString *page, json_object *findings)
{
    markup_section(page, "crashes", "What crashed",
                   json_count(findings) ? NULL : "Nothing, through the library's fault.");
    markup_findings(page, findings);
}

void arena_page_sections(GString *page, json_object *report)
{
    add_gains(page, report);
    add_blocking(page, report);
    add_functions(page, report);
    add_findings(page, json_member(report, "findings"));
    markup_unconfirmed_findings(page, json_member(report, "unconfirmed_findings"));
    markup_table(
        page, json_member(report, "fixed_findings"),
        COLUMNS({"Fixed finding", "id", COLUMN_CODE}, {"Kind", "kind", COLUMN_TEXT}, {"In", "function", COLUMN_CODE}));
}
