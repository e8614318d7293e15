#include "report/text/arena_text.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/text.h"

#define COUNT(object, key) ((int)json_integer(object, key))

static void append_plain(GString *page, const char *text)
{
    g_autofree char *printable = text_printable(text ? text : "");
    for (const char *at = printable; *at; at++) {
        bool is_inner = *at == '_' && at > printable && g_ascii_isalnum(at[-1]);
        if (strchr("\\`*_[]<>|&~", *at) && !is_inner)
            g_string_append_c(page, '\\');
        g_string_append_c(page, *at);
    }
}

/* `columns` alternates titles and keys. */
static void append_table(GString *page, const char *title, json_object *rows, char **columns)
{
    if (json_count(rows) == 0)
        return;
    g_string_append_printf(page, "\n## %s\n\n", title);
    for (char **column = columns; *column; column += 2)
        g_string_append_printf(page, "| %s ", column[0]);
    g_string_append(page, "|\n");
    for (char **column = columns; *column; column += 2)
        g_string_append(page, "|---");
    g_string_append(page, "|\n");
    json_each (row, rows) {
        for (char **column = columns; *column; column += 2) {
            append_plain(g_string_append(page, "| "), json_text(row, column[1]));
            g_string_append_c(page, ' ');
        }
        g_string_append(page, "|\n");
    }
}

static int count_harnesses(json_object *summary, const char *origin, const char *state)
{
    int count = 0;
    json_each (harness, json_member(summary, "harnesses"))
        count += g_str_equal(json_text(harness, "origin"), origin) && g_str_equal(json_text(harness, "state"), state);
    return count;
}

static void append_figures(GString *text, json_object *summary, const char *bullet)
{
    json_object *coverage = json_member(summary, "coverage");
    g_autofree char *duration = duration_format(json_number(summary, "duration_seconds"));
    g_string_append_printf(text, "%sRan for %s, at a cost of $%.2f; stopped by: %s\n", bullet, duration,
                           json_number(summary, "cost_usd"), json_text(summary, "stop_reason"));
    g_string_append_printf(text, "%sHarnesses: %d kept, %d pruned, %d rejected\n", bullet,
                           count_harnesses(summary, "generated", "admitted"),
                           count_harnesses(summary, "generated", "pruned"),
                           count_harnesses(summary, "generated", "rejected"));
    g_string_append_printf(text, "%sCoverage: %d of %d branches (%.1f%%)\n", bullet, COUNT(coverage, "covered"),
                           COUNT(coverage, "branches"), json_number(coverage, "percent"));
    if (json_member(coverage, "lines"))
        g_string_append_printf(text, "%sLines: %d of %d; regions: %d of %d\n", bullet, COUNT(coverage, "covered_lines"),
                               COUNT(coverage, "lines"), COUNT(coverage, "covered_regions"),
                               COUNT(coverage, "regions"));
    if (json_member(coverage, "new_functions"))
        g_string_append_printf(text, "%sFunctions entered that OSS-Fuzz's last report has as never run: %zu\n", bullet,
                               json_count(json_member(coverage, "new_functions")));
    if (count_harnesses(summary, "library", "admitted") > 0)
        g_string_append_printf(text, "%sThe library's own harnesses cover %d; the generated ones add %d to that\n",
                               bullet, COUNT(coverage, "covered_by_own"), COUNT(coverage, "gained_over_own"));
    json_each (configuration, json_member(summary, "configurations"))
        g_string_append_printf(text, "%sConfiguration %s: %d of %d branches%s\n", bullet,
                               json_text(configuration, "name"),
                               COUNT(json_member(configuration, "coverage"), "covered"),
                               COUNT(json_member(configuration, "coverage"), "branches"),
                               json_member(configuration, "coverage") ? "" : "; it was not built");
    size_t unconfirmed = json_count(json_member(summary, "unconfirmed_findings")),
           fixed = json_count(json_member(summary, "fixed_findings"));
    g_string_append_printf(text, "%sFindings: %zu", bullet, json_count(json_member(summary, "findings")));
    if (unconfirmed > 0)
        g_string_append_printf(text, "; unconfirmed: %zu", unconfirmed);
    if (fixed > 0)
        g_string_append_printf(text, "; fixed: %zu", fixed);
    g_string_append_c(text, '\n');
}

static void append_finding(GString *page, json_object *finding)
{
    g_autofree char *title = g_strdup_printf("%s in %s", json_text(finding, "kind"), json_text(finding, "function"));
    g_autofree char *replay = text_printable(json_text(finding, "replay"));
    append_plain(g_string_append(page, "\n## Finding: "), title);
    g_string_append_printf(page,
                           "\n\nFound by %s. The input has %d bytes, and is in `bundle/findings/%s`, with a program "
                           "that repeats it.\n\n    %s\n\n",
                           json_text(finding, "harness"), COUNT(finding, "input_bytes"), json_text(finding, "id"),
                           replay);
    json_each (frame, json_member(finding, "stack")) {
        append_plain(g_string_append(page, "1. "), json_object_get_string(frame));
        g_string_append_c(page, '\n');
    }
}

/* JSON is YAML too, so it serves for all that needs quoting. */
static void append_yaml(GString *page, json_object *mapping, int depth)
{
    json_object_object_foreach (mapping, key, value) {
        g_autoptr(json_object) quoted = json_object_new_string(key);
        g_string_append_printf(page, "%*s%s:", 2 * depth, "",
                               text_matches(key, "\\A\\w[\\w.]*\\z") ? key : json_line(quoted));
        if (json_object_is_type(value, json_type_object))
            append_yaml(g_string_append_c(page, '\n'), value, depth + 1);
        else
            g_string_append_printf(page, " %s\n", json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED));
    }
}

static void append_contract(GString *page, json_object *contract)
{
    if (!contract || json_object_object_length(contract) == 0)
        return;
    g_string_append(
        page, "\n## The inferred contract\n\nTo correct a line, copy it into the arena file.\n\n```yaml\ncontract:\n");
    append_yaml(page, contract, 1);
    g_string_append(page, "```\n");
}

static int most_uncovered_first(const void *first, const void *second)
{
    json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    int order = COUNT(b, "branches") - COUNT(b, "covered") - COUNT(a, "branches") + COUNT(a, "covered");
    return order ? order : strcmp(json_text(a, "name"), json_text(b, "name"));
}

char *report_arena_markdown(json_object *summary)
{
    GString *page = g_string_new(NULL);
    g_string_printf(page, "# %s, run %s\n\n", json_text(summary, "project"), json_text(summary, "run"));
    append_figures(page, summary, "- ");
    json_each (finding, json_member(summary, "findings"))
        append_finding(page, finding);
    append_table(page, "Harnesses", json_member(summary, "harnesses"),
                 WORDS("Harness", "name", "Tier", "tier", "Cost ($)", "cost_usd", "Strategy", "strategy", "Fate",
                       "state", "Branches", "branches", "Its alone", "unique_branches", "Seconds fuzzed",
                       "fuzz_seconds", "Solved inputs", "solutions", "Reason", "reason"));
    append_table(page, "Unconfirmed findings", json_member(summary, "unconfirmed_findings"),
                 WORDS("Id", "id", "Kind", "kind", "Function", "function", "Inputs", "count", "Harness", "harness",
                       "Why", "reason"));
    append_table(page, "Fixed findings", json_member(summary, "fixed_findings"),
                 WORDS("Id", "id", "Kind", "kind", "Function", "function", "File", "file"));
    append_table(page, "Calls left out after a crash", json_member(summary, "left_out"),
                 WORDS("Function", "function", "The failing calls", "calls", "Why", "reason"));
    append_table(page, "Restrictions", json_member(summary, "restrictions"),
                 WORDS("Function", "function", "Restriction", "restriction", "Uncovered branches behind it", "branches",
                       "Tried again", "tries", "Also in the bundle", "in_bundle", "The failing calls", "calls", "Why",
                       "reason"));
    append_contract(page, json_member(summary, "contract"));
    g_autoptr(json_object) functions = NULL;
    json_object_deep_copy(json_member(summary, "functions"), &functions, NULL);
    json_object_array_sort(functions, most_uncovered_first);
    append_table(page, "Functions, the least covered first", functions,
                 WORDS("Function", "name", "File", "file", "Line", "line", "Entered", "entered", "Branches", "branches",
                       "Covered", "covered", "By its own harnesses", "covered_by_own"));
    append_table(page, "Public functions that no harness calls", json_member(summary, "not_callable"),
                 WORDS("Function", "function", "Why", "reason"));
    return g_string_free(page, FALSE);
}

char *report_arena_outline(json_object *summary)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Summary of %s, run %s\n", json_text(summary, "project"), json_text(summary, "run"));
    append_figures(text, summary, "  ");
    json_each (finding, json_member(summary, "findings")) {
        g_autofree char *line = g_strdup_printf("%s in %s; replay it with %s", json_text(finding, "kind"),
                                                json_text(finding, "function"), json_text(finding, "replay"));
        g_autofree char *printable = text_printable(line);
        g_string_append_printf(text, "    %s\n", printable);
    }
    return g_string_free(text, FALSE);
}
