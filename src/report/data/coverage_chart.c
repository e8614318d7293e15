#include "report/data/coverage_chart.h"

#include <math.h>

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

static void add_harness_points(Chart *chart, json_object *arena)
{
    if (json_count(json_member(arena, "timeline")))
        add_point(chart, 0, 0);
    json_each (point, json_member(arena, "timeline")) {
        double value = json_number(point, "branches");
        const char *job = json_text(point, "job");
        if (value > chart->most && (g_strcmp0(job, "gate") == 0 || g_strcmp0(job, "break") == 0))
            add_marker(chart, point, value - chart->most, json_text(point, "harness"));
        chart->last_gain = value > chart->most ? json_number(point, "seconds") : chart->last_gain;
        add_point(chart, json_number(point, "seconds"), value);
    }
}

/*
 * afl-fuzz tells its edges late. But the campaign had at least the edges that solutions had gained by then, and it has
 * had all of them since its last new queue entry.
 */
static void add_campaign_points(Chart *chart, json_object *campaign)
{
    json_object *samples = json_member(campaign, "timeline");
    double present = json_number(campaign, "edges"), sampled = 0, gained = 0;
    bool is_one_build = json_integer(campaign, "build") <= 1;
    chart->last_gain = fmin(json_number(campaign, "last_edge_seconds"), json_number(campaign, "seconds"));
    double end = chart->last_gain > 0 && is_one_build ? chart->last_gain : INFINITY;
    json_each (landing, json_member(campaign, "landings"))
        add_marker(chart, landing, json_number(landing, "gained"), json_text(landing, "location"));
    const ChartMarker *markers = (void *)chart->markers->data;
    for (size_t sample = 0, marker = 0; sample < json_count(samples) || marker < chart->markers->len;) {
        const json_object *point = sample < json_count(samples) ? json_object_array_get_idx(samples, sample) : NULL;
        bool is_marker =
            marker < chart->markers->len && (!point || markers[marker].seconds < json_number(point, "seconds"));
        double seconds = is_marker ? markers[marker].seconds : json_number(point, "seconds");
        if (seconds >= end)
            break;
        if (is_marker) {
            gained += markers[marker++].gained;
        } else {
            sampled = json_number(point, "edges");
            sample++;
        }
        double value = fmax(sampled, is_one_build ? fmin(gained, present) : 0);
        if (value > 0)
            add_point(chart, seconds, value);
    }
    if (isfinite(end) && present > 0)
        add_point(chart, end, present);
}

Chart *chart_new(json_object *project)
{
    bool is_arena = project_is_arena(project);
    Chart *chart = g_new(Chart, 1);
    *chart = (Chart){.unit = is_arena ? "branches" : "edges",
                     .marker = is_arena ? "a harness or solution landed" : "a solution landed",
                     .points = g_array_new(false, false, sizeof(ChartPoint)),
                     .markers = g_array_new(false, false, sizeof(ChartMarker))};
    (is_arena ? add_harness_points : add_campaign_points)(chart, project);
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
