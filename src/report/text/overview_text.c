#include "report/text/overview_text.h"

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"

#define MOST_COLUMNS 10
#define WIDEST_COLUMN 40 /* a longer cell pushes the rest of its own line alone */

static void add_row(GPtrArray *rows, char **cells)
{
    g_ptr_array_add(rows, g_strdupv(cells));
}

static GPtrArray *align(const GPtrArray *rows)
{
    int widths[MOST_COLUMNS] = {0};
    each_of (char *, cells, rows)
        for (int i = 0; cells[i]; i++)
            widths[i] = MAX(widths[i], MIN(text_width(cells[i]), WIDEST_COLUMN));
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    each_of (char *, cells, rows) {
        GString *line = g_string_new(NULL);
        for (int i = 0; cells[i]; i++)
            g_string_append_printf(line, "%s%*s  ", cells[i], MAX(widths[i] - text_width(cells[i]), 0), "");
        g_ptr_array_add(lines, g_strchomp(g_string_free(line, false)));
    }
    return lines;
}

GPtrArray *overview_projects(json_object *status)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GPtrArray) projects = status_projects(status);
    add_row(rows, WORDS("PROJECT", "STATE", "TIME", "COVERAGE", "OPEN", "SOLVED", "CRASHES", "SPEND", "HOST", "PATH"));
    each_of (json_object, project, projects) {
        bool is_arena = project_is_arena(project);
        g_autofree char *coverage = describe_coverage(project);
        add_row(rows, WORDS(json_text(project, "name"), json_text(project, "state"),
                            short_duration(json_number(project, "seconds")).text, coverage,
                            is_arena ? "-" : short_count(campaign_count_open(project, NULL)).text,
                            is_arena ? "-" : COUNT_OF(project, "stalls_solved"),
                            COUNT_OF(project, is_arena ? "finding_count" : "crashes"),
                            short_cost(json_number(json_member(project, "model"), "cost_usd")).text,
                            json_text(project, "host"), json_text(project, is_arena ? "directory" : "output")));
    }
    return align(rows);
}

GPtrArray *overview_hosts(json_object *status)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    add_row(rows, WORDS("HOST", "PROJECTS", "RUNNING", "SOLVERS", "LAST HEARD"));
    json_each (host, json_member(status, "hosts")) {
        g_autoptr(GDateTime) seen = g_date_time_new_from_iso8601(json_text(host, "seen_at"), NULL);
        double age = seen ? seconds_since_epoch() - (double)g_date_time_to_unix(seen) : 0;
        g_autofree char *ago = g_strconcat(short_duration(MAX((gint64)age, 1)).text, " ago", NULL);
        add_row(rows, WORDS(json_text(host, "name"), COUNT_OF(host, "projects"), COUNT_OF(host, "running"),
                            COUNT_OF(host, "solvers"), ago));
    }
    return align(rows);
}

char *overview_line(json_object *project)
{
    g_autofree char *coverage = describe_coverage(project), *open = describe_open_blockers(project);
    g_autofree char *activity = describe_activity(project);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s: %s; %s", json_text(project, "name"), json_text(project, "state"), coverage);
    if (project_is_arena(project))
        g_string_append_printf(line, "; harnesses: %s kept; findings: %s",
                               COUNT_OF(json_member(project, "harness_counts"), "admitted"),
                               COUNT_OF(project, "finding_count"));
    else
        g_string_append_printf(line, ", %s by aafl; blockers: %s solved, %s; crashes: %s",
                               COUNT_OF(project, "edges_gained"), COUNT_OF(project, "stalls_solved"),
                               *open ? open : "none open", COUNT_OF(project, "crashes"));
    if (json_integer(json_member(project, "model"), "llm_calls_total"))
        g_string_append_printf(line, "; spent %s",
                               short_cost(json_number(json_member(project, "model"), "cost_usd")).text);
    if (*activity)
        g_string_append_printf(line, "; %s", activity);
    return g_string_free(line, false);
}
