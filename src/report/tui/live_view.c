#include "report/tui/live_view.h"

#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "report/data/report_facts.h"
#include "report/data/wording.h"
#include "report/text/overview_text.h"
#include "report/tui/stderr_capture.h"
#include "report/tui/terminal.h"

#define ROWS 100
#define REFRESH_SECONDS 1.0
#define LOST_SECONDS 45.0 /* a project also seems lost while its daemon or database restarts */
#define STARTING_SECONDS 0.2
#define MOST_BUSY_SHARE 0.05 /* a large database is read less often */

struct Watch {
    WatchOptions options;
    Timer *timer;
    Board board;
    char *notice;
    Terminal *terminal; /* NULL for plain lines */
    Capture *capture;
    GHashTable *printed; /* a project's uuid -> its last plain line */
    double ran_at;       /* when a project was last seen to run */
    char *landed_at;     /* of the last landing that was printed */
};

static void set_notice(Watch *watch, const char *text)
{
    g_free(watch->notice);
    watch->board.notice = watch->notice = text ? text_printable(text) : NULL;
}

static bool load(Watch *watch, GError **error)
{
    const Scope *scope = watch->options.scope;
    Board *board = &watch->board;
    /* A list of many projects needs only their counts. */
    g_autoptr(json_object) status = scope_status(scope, scope_is_whole(scope) ? 0 : ROWS, error);
    bool is_one = status && (!scope_is_whole(scope) || status_count_projects(status) == 1);
    if (is_one && scope_is_whole(scope)) {
        json_object_put(status);
        status = scope_status(scope, ROWS, error);
    }
    json_object *campaign = is_one ? status_foremost(status, "campaigns") : NULL;
    if (!status || (campaign && !facts_add_gains(scope->stores[0], campaign, error)))
        return false;
    json_object_put(board->status);
    board->status = json_printable(status);
    board->campaign = is_one ? status_foremost(board->status, "campaigns") : NULL;
    board->arena = is_one ? status_foremost(board->status, "arenas") : NULL;
    return true;
}

static void print_landings(Watch *watch, const char *time)
{
    json_object *campaign = watch->board.campaign;
    json_each (landing, json_member(campaign, "landings")) {
        if (g_strcmp0(json_text(landing, "time"), watch->landed_at) <= 0)
            continue;
        print_line("%s %s: +%s edge%s past %s (%s)", time, json_text(campaign, "name"), COUNT_OF(landing, "gained"),
                   plural(json_integer(landing, "gained")), json_text(landing, "location"),
                   json_text(landing, "method"));
        g_free(watch->landed_at);
        watch->landed_at = g_strdup(json_text(landing, "time"));
    }
}

/* False once there is no more to say. */
static bool print_changes(Watch *watch)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_autoptr(GPtrArray) projects = status_projects(watch->board.status);
    bool goes_on = scope_is_whole(watch->options.scope);
    print_landings(watch, time);
    each_of (json_object, project, projects) {
        char *line = overview_line(project);
        if (g_strcmp0(line, g_hash_table_lookup(watch->printed, json_text(project, "uuid"))) != 0)
            print_line("%s %s", time, line);
        g_hash_table_insert(watch->printed, g_strdup(json_text(project, "uuid")), line);
        watch->ran_at = project_is_running(project) ? seconds_now() : watch->ran_at;
        goes_on |= !state_is(project, "stopped") && seconds_now() < watch->ran_at + LOST_SECONDS;
    }
    return goes_on && !ferror(stdout);
}

static void draw(Watch *watch)
{
    watch->board.log = capture_lines(watch->capture);
    terminal_draw(watch->terminal);
}

static void refresh(void *data)
{
    Watch *watch = data;
    double started = seconds_now();
    bool has_begun = watch->options.scope->stores[0] != NULL;
    g_autoptr(GError) error = NULL;
    if (has_begun && !load(watch, &error) && !watch->terminal && !watch->notice)
        log_warning("%s; trying again", error->message);
    set_notice(watch, error ? error->message : has_begun ? NULL : "starting");
    if (watch->terminal)
        draw(watch);
    else if (!watch->notice && !print_changes(watch) && !watch->options.supervises)
        watch->options.on_quit(watch->options.data);
    timer_once(watch->timer, has_begun ? MAX(REFRESH_SECONDS, error ? 0 : (seconds_now() - started) / MOST_BUSY_SHARE)
                                       : STARTING_SECONDS);
}

Watch *watch_start(sd_event *loop, const WatchOptions *options)
{
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.options = *options,
                     .ran_at = -LOST_SECONDS,
                     .timer = timer_new(loop, refresh, watch),
                     .board.quitting = options->supervises ? "stop the campaign" : "quit",
                     .printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    watch->terminal = terminal_open(loop, &watch->board, options->on_quit, options->data);
    watch->capture = watch->terminal ? capture_start() : NULL;
    timer_once(watch->timer, 0);
    return watch;
}

void watch_note_stopping(Watch *watch)
{
    if (!watch || !watch->terminal)
        return;
    set_notice(watch, "stopping");
    draw(watch);
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    timer_free(watch->timer);
    terminal_close(watch->terminal);
    capture_end(watch->capture);
    json_object_put(watch->board.status);
    g_hash_table_unref(watch->printed);
    g_free(watch->notice);
    g_free(watch->landed_at);
    g_free(watch);
}
