#include "report/html/coverage_plot.h"

#include <math.h>

#include "common/base/duration.h"
#include "report/data/coverage_chart.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/html/markup.h"

enum { WIDTH = 1000, HEIGHT = 290, LEFT = 60, RIGHT = WIDTH - 24, TOP = 42, BOTTOM = HEIGHT - 30 };
#define LEGEND_LETTER_WIDTH 7

/* Each rule begins with the class, since the page around it shares them. */
static const char style[] =
    ".plot{font:13px system-ui,sans-serif;--paper:#fff;--ink:#59636e;--grid:#e4e8ec;--all:#2563c9;--own:#d9620a}"
    "@media(prefers-color-scheme:dark){.plot{--paper:#171c23;--ink:#9aa5b1;--grid:#2a323c;--all:#6aa5ff;--own:#ffa04d}}"
    ".plot .paper{fill:var(--paper,#fff)}.plot text{fill:var(--ink,#59636e)}.plot .grid{stroke:var(--grid,#e4e8ec)}"
    ".plot .all{fill:none;stroke:var(--all,#2563c9);stroke-width:2.5;stroke-linejoin:round}"
    ".plot .area{fill:var(--all,#2563c9);opacity:.09}"
    ".plot .own{fill:none;stroke:var(--own,#d9620a);stroke-width:2}"
    ".plot .level{fill:none;stroke:var(--ink,#59636e);stroke-width:1.5;stroke-dasharray:6 4}"
    ".plot .landing,.plot .dot{fill:var(--own,#d9620a);stroke:var(--paper,#fff)}";

typedef struct {
    GString *svg;
    const Chart *chart;
    double top; /* the value at the upper edge */
    int legend_x;
} Plot;

static double x_of(const Plot *plot, double seconds)
{
    return LEFT + (RIGHT - LEFT) * seconds / plot->chart->seconds;
}

static double y_of(const Plot *plot, double value)
{
    return BOTTOM - (BOTTOM - TOP) * value / plot->top;
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(MAX(least, 1))));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double time_step(double least)
{
    static const int steps[] = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (steps[i] >= least)
            return steps[i];
    return 86400 * round_step(least / 86400);
}

static void draw_axes(Plot *plot, double most)
{
    double step = round_step(most / 5);
    int lines = (int)MAX(ceil(most / step), 1);
    plot->top = lines * step;
    for (int i = 0; i <= lines; i++) {
        double y = y_of(plot, i * step);
        markup(plot->svg, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>", LEFT, y, RIGHT);
        markup(plot->svg, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", LEFT - 8, y + 4,
               short_count((int64_t)(i * step)).text);
    }
    step = time_step(plot->chart->seconds / 9);
    for (int i = 0; i * step <= plot->chart->seconds; i++) {
        double x = x_of(plot, i * step);
        markup(plot->svg, "<path class=\"grid\" d=\"M%.1f %dv5\"/>", x, BOTTOM);
        markup(plot->svg, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x, BOTTOM + 20,
               i ? short_duration(i * step).text : "0");
    }
}

static void add_legend(Plot *plot, const char *class, const char *words)
{
    if (g_str_equal(class, "dot"))
        markup(plot->svg, "<circle class=\"dot\" cx=\"%d\" cy=\"18\" r=\"4.5\"/>", plot->legend_x + 12);
    else
        markup(plot->svg, "<path class=\"%s\" d=\"M%d 18h18\"/>", class, plot->legend_x);
    markup(plot->svg, "<text x=\"%d\" y=\"22\">%s</text>\n", plot->legend_x + 24, words);
    plot->legend_x += 50 + LEGEND_LETTER_WIDTH * (int)g_utf8_strlen(words, -1);
}

static void draw_coverage(Plot *plot, const char *legend)
{
    const ChartPoint *points = (void *)plot->chart->points->data;
    g_autoptr(GString) steps = g_string_new(NULL);
    g_string_printf(steps, "M%.1f %.1f", x_of(plot, points[0].seconds), y_of(plot, points[0].value));
    for (unsigned i = 1; i < plot->chart->points->len; i++)
        if (points[i].value != points[i - 1].value)
            g_string_append_printf(steps, "H%.1fV%.1f", x_of(plot, points[i].seconds), y_of(plot, points[i].value));
    markup(plot->svg, "<path class=\"area\" d=\"%sH%dV%dH%.1fz\"/>\n", steps->str, RIGHT, BOTTOM,
           x_of(plot, points[0].seconds));
    markup(plot->svg, "<path class=\"all\" d=\"%sH%d\"/>\n", steps->str, RIGHT);
    add_legend(plot, "all", legend);
}

/* A campaign's markers lie on the line of their own sum, and an arena's on its coverage. */
static void draw_markers(Plot *plot, bool summed)
{
    const Chart *chart = plot->chart;
    g_autoptr(GString) steps = g_string_new(NULL), dots = g_string_new(NULL);
    double sum = 0;
    for (unsigned i = 0; i < chart->markers->len; i++) {
        const ChartMarker *marker = &g_array_index(chart->markers, ChartMarker, i);
        sum += marker->gained;
        /* The gains of several builds can add up to more than any one build has. */
        double total = MAX(chart_value_at(chart, marker->seconds), 0);
        double x = x_of(plot, marker->seconds), y = y_of(plot, summed ? MIN(sum, total) : total);
        g_string_append_printf(steps, "H%.1fV%.1f", x, y);
        markup(dots, "<circle class=\"landing\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\">", x, y);
        markup(dots, "<title>%s: +%.0f %s, %s</title></circle>\n", short_duration(marker->seconds).text, marker->gained,
               chart->unit, marker->label);
    }
    if (summed) {
        markup(plot->svg, "<path class=\"own\" d=\"M%d %d%sH%d\"/>\n", LEFT, BOTTOM, steps->str, RIGHT);
        add_legend(plot, "own", "of those, found first by aafl");
    }
    g_string_append(plot->svg, dots->str);
    add_legend(plot, "dot", chart->marker);
}

char *plot_svg(json_object *report)
{
    g_autoptr(Chart) chart = chart_new(report);
    bool is_arena = project_is_arena(report);
    double level = json_number(json_member(report, "coverage"), "covered_by_own");
    bool is_summed = false;
    json_each (other, json_member(report, "configurations")) {
        is_summed |= json_member(other, "coverage") != NULL;
        level += json_number(json_member(other, "coverage"), "covered_by_own");
    }
    Plot plot = {g_string_new(NULL), chart, .legend_x = LEFT};
    markup(plot.svg,
           "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"plot\" viewBox=\"0 0 %d %d\" role=\"img\" "
           "aria-label=\"Coverage over time\"><!-- " MARKUP_GENERATOR " -->\n<desc>The %s of %s over time</desc>\n",
           WIDTH, HEIGHT, chart->unit, shown(report, "name"));
    markup(plot.svg, "<style>%s</style>\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n", style);
    draw_axes(&plot, MAX(chart->most, level));
    if (chart->points->len)
        draw_coverage(&plot, is_summed  ? "branches, summed over configurations"
                             : is_arena ? "branches of generated harnesses"
                                        : "edges of the campaign");
    else
        markup(plot.svg, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">No coverage was recorded yet</text>\n",
               WIDTH / 2, HEIGHT / 2);
    if (level > 0) {
        markup(plot.svg, "<path class=\"level\" d=\"M%d %.1fH%d\"/>\n", LEFT, y_of(&plot, level), RIGHT);
        add_legend(&plot, "level", "the library's own, at the end");
    }
    if (chart->markers->len)
        draw_markers(&plot, !is_arena);
    return g_string_free(g_string_append(plot.svg, "</svg>\n"), false);
}
