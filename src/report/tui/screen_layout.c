#include "report/tui/screen_layout.h"

#include <math.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "report/data/coverage_chart.h"
#include "report/data/status_scope.h"
#include "report/data/wording.h"
#include "report/tui/panels.h"

#define INDENT 11 /* where the heads of items begin */
#define LEAST_CHART_ROWS 4
#define MOST_CHART_ROWS 16
#define CHART_FRAME_ROWS 3
#define EIGHTH_BLOCK 0x2581
#define RULE 0x2500
#define MOST_PANELS 8

static void draw_right(Canvas *canvas, enum style style, const char *text, int after)
{
    int x = canvas->width - text_width(text) - 1;
    if (x <= after)
        return;
    canvas->x = x;
    canvas_print(canvas, style, "%s", text);
}

static void draw_bar(const ScreenState *screen_state, Canvas *canvas, json_object *project)
{
    canvas_fill(canvas, STYLE_BAR, ' ', canvas->width);
    canvas_move(canvas, 1, 0);
    canvas_print(canvas, STYLE_BAR, "aafl · %s",
                 project                ? json_text(project, "name")
                 : screen_state->status ? "all projects"
                                        : "…");
    if (!project)
        return;
    g_autofree char *state = g_strdup_printf("  %s · %s", json_text(project, "state"),
                                             short_duration(floor(json_number(project, "seconds"))).text);
    draw_right(canvas, STYLE_BAR, state, 0);
}

/* A figure that would be cut is left out. */
static void draw_figure(Canvas *canvas, enum style style, const char *value, const char *label)
{
    if (canvas->x + text_width(value) + text_width(label) + 1 > canvas->width)
        return;
    canvas_print(canvas, style, "%s", value);
    canvas_print(canvas, STYLE_FAINT, " %s", label);
    canvas->x += 3;
}

static void draw_figures(Canvas *canvas, json_object *project)
{
    bool is_arena = project_is_arena(project);
    const char *crashes = is_arena ? "finding_count" : "crashes";
    json_object *llm_usage = json_member(project, "model");
    g_autofree char *gained = g_strconcat("+", COUNT_OF(project, "edges_gained"), NULL);
    g_autofree char *of_all = g_strdup_printf("of %s branches", COUNT_OF(project, "branches"));
    g_autofree char *ceiling = g_strdup_printf("of %s", short_cost(json_number(llm_usage, "ceiling_usd")).text);
    canvas_move(canvas, 1, canvas->y + 1);
    draw_figure(canvas, STYLE_COVERAGE, COUNT_OF(project, is_arena ? "covered" : "edges"), is_arena ? of_all : "edges");
    if (!is_arena)
        draw_figure(canvas, STYLE_GAIN, gained, "by aafl");
    draw_figure(canvas, json_integer(project, crashes) ? STYLE_BAD : STYLE_STRONG, COUNT_OF(project, crashes),
                is_arena ? "findings" : "crashes");
    if (json_integer(llm_usage, "llm_calls_total") > 0)
        draw_figure(canvas, STYLE_STRONG, short_cost(json_number(llm_usage, "cost_usd")).text,
                    json_member(llm_usage, "ceiling_usd") ? ceiling : "spent");
    if (is_arena)
        return;
    draw_figure(canvas, STYLE_STRONG, COUNT_OF(project, "corpus"), "inputs");
    if (project_is_running(project) && campaign_knows_executions(project))
        draw_figure(canvas, STYLE_STRONG, short_amount(json_number(project, "execs_per_second")).text, "execs/s");
    draw_figure(canvas, STYLE_STRONG, COUNT_OF(project, "hangs"), "hangs");
}

static void draw_stage(const ScreenState *screen_state, Canvas *canvas, json_object *project)
{
    g_autofree char *activity = describe_activity(project);
    canvas_move(canvas, 1, canvas->y + 1);
    if (screen_state->notice)
        canvas_print(canvas, STYLE_WARNING, "%s", screen_state->notice);
    else if (!project)
        canvas_print(canvas, STYLE_FAINT, "%s",
                     status_count_projects(screen_state->status) ? "" : "The database holds no project yet.");
    else if (state_is(project, "lost"))
        canvas_print(canvas, STYLE_BAD, "Its daemon was killed, or cannot reach the database.");
    else if (state_is(project, "stopped"))
        canvas_print(canvas, STYLE_FAINT, "It has ended.");
    else
        canvas_print(canvas, STYLE_GOOD, "● %s", *activity ? activity : "watching the fuzzer");
    if (!screen_state->notice && state_is(project, "stalled"))
        canvas_print(canvas, STYLE_WARNING, "   stalled: %s", json_text(project, "stall_reason"));
}

static void draw_title(Canvas *canvas, const char *title, const char *summary, const char *aside, enum style style)
{
    canvas_move(canvas, 0, canvas->y + 1);
    canvas_print(canvas, STYLE_FAINT, "─ ");
    canvas_print(canvas, STYLE_STRONG, "%s ", title);
    if (summary)
        canvas_print(canvas, STYLE_PLAIN, " %s ", summary);
    int end = canvas->x;
    canvas_fill(canvas, STYLE_FAINT, RULE, canvas->width);
    g_autofree char *padded = aside ? g_strconcat(" ", aside, " ", NULL) : NULL;
    if (aside)
        draw_right(canvas, style, padded, end);
}

static void draw_column(Canvas *canvas, int x, int bottom, int eighths, enum style style)
{
    for (int y = bottom; eighths > 0; y--, eighths -= 8) {
        canvas_move(canvas, x, y);
        canvas_fill(canvas, style, EIGHTH_BLOCK + MIN(eighths, 8) - 1, x + 1);
    }
}

static void draw_chart(Canvas *canvas, json_object *project, int rows)
{
    g_autoptr(Chart) chart = chart_new(project);
    g_autofree char *legend = g_strconcat("▲ ", chart->marker, NULL);
    draw_title(canvas, project_is_arena(project) ? "Branches" : "Edges", NULL, chart->markers->len ? legend : NULL,
               STYLE_GAIN);
    /* The axis starts a little below the least value, or late gains would vanish. */
    double low = MAX(floor(chart->least - MAX((chart->most - chart->least) / 4, 1)), 0);
    int top = canvas->y + 1, bottom = top + rows - 1, margin = text_width(short_count((int64_t)chart->most).text) + 2;
    int left = margin + 1, columns = canvas->width - left - 1;
    for (int y = top; y <= bottom; y++) {
        canvas_move(canvas, 0, y);
        canvas_print(canvas, STYLE_FAINT, "%*s │", margin - 1, y == top ? short_count((int64_t)chart->most).text : "");
    }
    canvas_move(canvas, 0, bottom + 1);
    canvas_print(canvas, STYLE_FAINT, "%*s └", margin - 1, short_count((int64_t)low).text);
    canvas_fill(canvas, STYLE_FAINT, RULE, left + columns);
    for (int column = 0; column < columns; column++) {
        double value = chart_value_at(chart, chart->seconds * (column + 1.001) / columns);
        draw_column(canvas, left + column, bottom, (int)ceil(8 * rows * (value - low) / MAX(chart->most - low, 1)),
                    STYLE_COVERAGE);
    }
    for (unsigned i = 0; columns > 0 && i < chart->markers->len; i++) {
        int column = (int)(columns * g_array_index(chart->markers, ChartMarker, i).seconds / chart->seconds);
        canvas_move(canvas, left + MIN(column, columns - 1), bottom + 1);
        canvas_print(canvas, STYLE_GAIN, "▲");
    }
    canvas_move(canvas, left, bottom + 2);
    canvas_print(canvas, STYLE_FAINT, "0");
    draw_right(canvas, STYLE_FAINT, short_duration(floor(chart->seconds)).text, left + 1);
}

static int detail_column(const Item *item)
{
    return (*item->badge ? MAX(INDENT, text_width(item->badge) + 2) : 1) +
           (*item->head ? text_width(item->head) + 2 : 0);
}

/* The lines that the detail takes below the head: none if it fits beside it, and only one unless `whole`. */
static GPtrArray *lines_below(const Item *item, int width, bool whole)
{
    bool beside = detail_column(item) + text_width(item->detail) <= width || (!*item->head && !whole);
    if (!beside && whole)
        return text_wrap(item->detail, width - INDENT - 1);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (!beside && *item->detail)
        g_ptr_array_add(lines, g_strdup(item->detail));
    return lines;
}

static int item_rows(const Item *item, int width, bool whole)
{
    g_autoptr(GPtrArray) below = lines_below(item, width, whole);
    return (int)below->len + (*item->head || !below->len);
}

static void draw_item(Canvas *canvas, const Item *item, bool whole)
{
    g_autoptr(GPtrArray) below = lines_below(item, canvas->width, whole);
    canvas_move(canvas, 1, canvas->y + 1);
    canvas_print(canvas, item->style, "%s", item->badge);
    canvas->x = *item->badge ? MAX(INDENT, canvas->x + 1) : 1;
    canvas_print(canvas, STYLE_PLAIN, "%s", item->head);
    canvas->x = detail_column(item);
    if (!below->len)
        canvas_print(canvas, STYLE_FAINT, "%s", item->detail);
    each_of (const char, line, below) {
        canvas_move(canvas, INDENT, canvas->y + (line_index > 0 || *item->head));
        canvas_print(canvas, STYLE_FAINT, "%s", line);
    }
}

static void draw_panel(Canvas *canvas, const Panel *panel, unsigned count)
{
    g_autofree char *more = g_strdup_printf("%s more", short_count(panel->total - count).text);
    draw_title(canvas, panel->title, panel->summary, panel->total > count ? more : NULL, STYLE_FAINT);
    for (unsigned i = 0; i < count; i++)
        draw_item(canvas, panel->items->pdata[i], false);
}

/* Gives the panels their rows by weighted round robin. Returns the rows that are left over. */
static int share_rows(const GPtrArray *panels, int width, int rows, unsigned counts[MOST_PANELS])
{
    for (int round = 0, idle = 0; idle < 3; round++) {
        idle++;
        each_of (const Panel, panel, panels) {
            unsigned *count = &counts[panel_index];
            bool is_due = round % 3 < panel->weight && *count < panel->items->len;
            int needed = is_due ? item_rows(panel->items->pdata[*count], width, false) : INT_MAX;
            if (needed <= rows) {
                rows -= needed;
                ++*count;
                idle = 0;
            }
        }
    }
    return rows;
}

static void draw_all(Canvas *canvas, json_object *project, const GPtrArray *panels, int rows)
{
    /* The chart has a quarter of the screen and what the lists leave, unless they would then have no line each. */
    int chart = project ? MAX(canvas->height / 4 - 1, LEAST_CHART_ROWS) + CHART_FRAME_ROWS : 0;
    chart = rows - chart >= 2 * (int)panels->len ? chart : 0;
    unsigned counts[MOST_PANELS] = {0};
    int spare = share_rows(panels, canvas->width, rows - chart - (int)panels->len, counts);
    if (chart)
        draw_chart(canvas, project, MIN(chart + spare - CHART_FRAME_ROWS, MOST_CHART_ROWS));
    each_of (const Panel, panel, panels)
        draw_panel(canvas, panel, counts[panel_index]);
}

static void draw_focused(ScreenState *screen_state, Canvas *canvas, const Panel *panel, int rows)
{
    int top = canvas->y + 2, total = 0;
    each_of (const Item, item, panel->items)
        total += item_rows(item, canvas->width, true);
    screen_state->scroll = CLAMP(screen_state->scroll, 0, MAX(total - (rows - 1), 0));
    g_autofree char *position = g_strdup_printf("lines %d-%d of %d", screen_state->scroll + 1,
                                                MIN(screen_state->scroll + rows - 1, total), total);
    draw_title(canvas, panel->title, panel->summary, total >= rows ? position : NULL, STYLE_FAINT);
    g_autofree Canvas *window = canvas_new(canvas->width, MAX(rows - 1, 0));
    window->y = -1 - screen_state->scroll;
    each_of (const Item, item, panel->items)
        draw_item(window, item, true);
    for (int i = 0; i < window->width * window->height; i++)
        canvas->cells[top * canvas->width + i] = window->cells[i];
}

static void draw_keys(const ScreenState *screen_state, Canvas *canvas, bool focused)
{
    canvas_move(canvas, 0, canvas->height - 1);
    canvas_fill(canvas, STYLE_PLAIN, ' ', canvas->width);
    canvas->x = 1;
    draw_figure(canvas, STYLE_STRONG, "q", screen_state->quitting);
    draw_figure(canvas, STYLE_STRONG, "Tab", focused ? "next list" : "one list in full");
    if (focused) {
        draw_figure(canvas, STYLE_STRONG, "↑↓", "scroll");
        draw_figure(canvas, STYLE_STRONG, "Esc", "all");
    }
}

static int focused_index(const ScreenState *screen_state, const GPtrArray *panels)
{
    each_of (const Panel, panel, panels)
        if (g_str_equal(panel->title, screen_state->focus))
            return (int)panel_index;
    return -1;
}

void screen_draw(ScreenState *screen_state, Canvas *canvas)
{
    json_object *project = screen_state->campaign ? screen_state->campaign : screen_state->arena;
    g_autoptr(GPtrArray) panels =
        panels_of(screen_state->status, screen_state->campaign, screen_state->arena, screen_state->log);
    draw_bar(screen_state, canvas, project);
    if (screen_state->campaign)
        draw_figures(canvas, screen_state->campaign);
    if (screen_state->arena)
        draw_figures(canvas, screen_state->arena);
    draw_stage(screen_state, canvas, project);
    int rows = canvas->height - canvas->y - 2, focused = focused_index(screen_state, panels);
    if (focused >= 0)
        draw_focused(screen_state, canvas, panels->pdata[focused], rows);
    else
        draw_all(canvas, project, panels, rows);
    draw_keys(screen_state, canvas, focused >= 0);
}

void screen_cycle_focus(ScreenState *screen_state, int step)
{
    g_autoptr(GPtrArray) panels =
        panels_of(screen_state->status, screen_state->campaign, screen_state->arena, screen_state->log);
    int places = (int)panels->len + 1, next = (focused_index(screen_state, panels) + 1 + step + places) % places;
    g_strlcpy(screen_state->focus, next ? ((const Panel *)panels->pdata[next - 1])->title : "",
              sizeof screen_state->focus);
    screen_state->scroll = 0;
}
