#include "report/tui/live_view.h"

#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "report/data/report_content.h"
#include "report/data/wording.h"
#include "report/text/overview_text.h"
#include "report/tui/stderr_capture.h"
#include "report/tui/terminal.h"

#define ROWS 100
#define REFRESH_SECONDS 1.0
#define LOST_SECONDS 45.0 /* a project also seems lost while its daemon or database restarts */
#define STARTING_SECONDS 0.2
#define MOST_BUSY_SHARE 0.05 /* a large database is read less often */

struct LiveView {
    LiveViewOptions options;
    Timer *timer;
    ScreenState screen_state;
    char *notice;
    Terminal *terminal; /* NULL for plain lines */
    StderrCapture *capture;
    GHashTable *printed; /* a project's uuid -> its last plain line */
    double ran_at;       /* when a project was last seen to run */
    char *landed_at;     /* of the last gain that was printed */
};

static void set_notice(LiveView *view, const char *text)
{
    g_free(view->notice);
    view->screen_state.notice = view->notice = text ? text_printable(text) : NULL;
}

static bool load(LiveView *view, GError **error)
{
    const StatusScope *scope = view->options.scope;
    ScreenState *screen_state = &view->screen_state;
    /* A list of many projects needs only their counts. */
    g_autoptr(json_object) status = scope_status(scope, scope_is_whole(scope) ? 0 : ROWS, error);
    bool is_one = status && (!scope_is_whole(scope) || status_count_projects(status) == 1);
    if (is_one && scope_is_whole(scope)) {
        json_object_put(status);
        status = scope_status(scope, ROWS, error);
    }
    json_object *campaign = is_one ? status_foremost(status, "campaigns") : NULL;
    if (!status || (campaign && (!report_add_gains(scope->stores[0], campaign, error) ||
                                 !campaign_add_places(scope->stores[0], campaign, ROWS, error))))
        return false;
    json_object_put(screen_state->status);
    screen_state->status = json_printable(status);
    screen_state->campaign = is_one ? status_foremost(screen_state->status, "campaigns") : NULL;
    screen_state->arena = is_one ? status_foremost(screen_state->status, "arenas") : NULL;
    return true;
}

static void print_markers(LiveView *view, const char *time)
{
    json_object *campaign = view->screen_state.campaign;
    json_each (marker, json_member(campaign, "landings")) {
        if (g_strcmp0(json_text(marker, "time"), view->landed_at) <= 0)
            continue;
        print_line("%s %s: +%s edge%s past %s (%s)", time, json_text(campaign, "name"), COUNT_OF(marker, "gained"),
                   plural(json_integer(marker, "gained")), json_text(marker, "location"), json_text(marker, "method"));
        g_free(view->landed_at);
        view->landed_at = g_strdup(json_text(marker, "time"));
    }
}

/* False once there is no more to say. */
static bool print_changes(LiveView *view)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_autoptr(GPtrArray) projects = status_projects(view->screen_state.status);
    bool goes_on = scope_is_whole(view->options.scope);
    print_markers(view, time);
    each_of (json_object, project, projects) {
        char *line = overview_line(project);
        if (g_strcmp0(line, g_hash_table_lookup(view->printed, json_text(project, "uuid"))) != 0)
            print_line("%s %s", time, line);
        g_hash_table_insert(view->printed, g_strdup(json_text(project, "uuid")), line);
        view->ran_at = project_is_running(project) ? seconds_now() : view->ran_at;
        goes_on |= !state_is(project, "stopped") && seconds_now() < view->ran_at + LOST_SECONDS;
    }
    return goes_on && !ferror(stdout);
}

static void draw(LiveView *view)
{
    view->screen_state.log = stderr_capture_lines(view->capture);
    terminal_draw(view->terminal);
}

static void refresh(void *data)
{
    LiveView *view = data;
    double started = seconds_now();
    bool has_begun = view->options.scope->stores[0] != NULL;
    g_autoptr(GError) error = NULL;
    if (has_begun && !load(view, &error) && !view->terminal && !view->notice)
        log_warning("%s; trying again", error->message);
    set_notice(view, error ? error->message : has_begun ? NULL : "starting");
    if (view->terminal)
        draw(view);
    else if (!view->notice && !print_changes(view) && !view->options.supervises)
        view->options.on_quit(view->options.data);
    timer_once(view->timer, has_begun ? MAX(REFRESH_SECONDS, error ? 0 : (seconds_now() - started) / MOST_BUSY_SHARE)
                                      : STARTING_SECONDS);
}

LiveView *live_view_start(sd_event *loop, const LiveViewOptions *options)
{
    LiveView *view = g_new(LiveView, 1);
    *view = (LiveView){.options = *options,
                       .ran_at = -LOST_SECONDS,
                       .timer = timer_new(loop, refresh, view),
                       .screen_state.quitting = options->supervises ? "stop the campaign" : "quit",
                       .printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    view->terminal = terminal_open(loop, &view->screen_state, options->on_quit, options->data);
    view->capture = view->terminal ? stderr_capture_start() : NULL;
    timer_once(view->timer, 0);
    return view;
}

void live_view_note_stopping(LiveView *view)
{
    if (!view || !view->terminal)
        return;
    set_notice(view, "stopping");
    draw(view);
}

void live_view_free(LiveView *view)
{
    if (!view)
        return;
    timer_free(view->timer);
    terminal_close(view->terminal);
    stderr_capture_end(view->capture);
    json_object_put(view->screen_state.status);
    g_hash_table_unref(view->printed);
    g_free(view->notice);
    g_free(view->landed_at);
    g_free(view);
}
