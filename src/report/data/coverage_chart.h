/* Coverage over time, as the plot and the terminal draw it. */
#pragma once

#include "common/base/json_helpers.h"

typedef struct {
    double seconds, value;
} ChartPoint;

/* Marks a moment at which a solution, or a new harness, added coverage. */
typedef struct {
    double seconds, gained;
    const char *label; /* borrowed from the project */
} ChartMarker;

typedef struct {
    const char *unit;   /* "edges" or "branches" */
    const char *marker; /* what a marker stands for, for a legend */
    double seconds, least, most;
    double last_gain;         /* when coverage last rose; 0 if it never did */
    GArray *points, *markers; /* by time; the last point is the present */
} Chart;

/* From a campaign or an arena, as a status or a report has it. */
Chart *chart_new(json_object *project);
void chart_free(Chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chart, chart_free)

/* The last value known by then; negative before the first. */
double chart_value_at(const Chart *chart, double seconds);
