#include "report/data/coverage_chart.h"

#include "report/data/status_scope.h"

static void add_point(Chart *chart, double seconds, double value)
{
    chart->seconds = MAX(chart->seconds, seconds);
    chart->least = chart->points->len ? MIN(chart->least, value) : value;
    chart->most = MAX(chart->most, value);
    g_array_append_vals(chart->points, &(ChartPoint){chart->seconds, value}, 1);
}

static void add_marker(Chart *chart, const json_object *moment, double gained, const char *label)
{
    ChartMarker marker = {MAX(json_number(moment, "seconds"), 0), gained, label ? label : ""};
    g_array_append_val(chart->markers, marker);
}

Chart *chart_new(json_object *project)
{
    bool is_arena = project_is_arena(project);
    Chart *chart = g_new(Chart, 1);
    *chart = (Chart){.unit = is_arena ? "branches" : "edges",
                     .marker = is_arena ? "a harness or solution landed" : "a solution landed",
                     .points = g_array_new(false, false, sizeof(ChartPoint)),
                     .markers = g_array_new(false, false, sizeof(ChartMarker))};
    if (is_arena && json_count(json_member(project, "timeline")))
        add_point(chart, 0, 0);
    json_each (point, json_member(project, "timeline")) {
        double value = json_number(point, chart->unit);
        const char *job = json_text(point, "job");
        if (value > chart->most && (g_strcmp0(job, "gate") == 0 || g_strcmp0(job, "break") == 0))
            add_marker(chart, point, value - chart->most, json_text(point, "harness"));
        add_point(chart, json_number(point, "seconds"), value);
    }
    json_each (marker, json_member(project, "landings"))
        add_marker(chart, marker, json_number(marker, "gained"), json_text(marker, "location"));
    double present = json_number(project, is_arena ? "covered" : "edges");
    if (present > 0)
        add_point(chart, json_number(project, "seconds"), present);
    chart->seconds = MAX(chart->seconds, 1);
    if (chart->markers->len)
        chart->seconds =
            MAX(chart->seconds, g_array_index(chart->markers, ChartMarker, chart->markers->len - 1).seconds);
    return chart;
}

void chart_free(Chart *chart)
{
    g_array_unref(chart->points);
    g_array_unref(chart->markers);
    g_free(chart);
}

double chart_value_at(const Chart *chart, double seconds)
{
    double value = -1;
    for (unsigned i = 0; i < chart->points->len && g_array_index(chart->points, ChartPoint, i).seconds <= seconds; i++)
        value = g_array_index(chart->points, ChartPoint, i).value;
    return value;
}

double chart_last_gain(const Chart *chart)
{
    const ChartPoint *points = (void *)chart->points->data;
    for (unsigned i = chart->points->len; i-- > 1;)
        if (points[i].value > points[i - 1].value)
            return points[i].seconds;
    return 0;
}
