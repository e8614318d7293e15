#include "programs/aafl/foreground_campaign.h"

#include <stdio.h>

#include "campaign/setup/campaign_lock.h"
#include "campaign/setup/new_directories.h"
#include "campaign/setup/target_probe.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/service/daemon_main.h"
#include "common/service/supervised_daemon.h"
#include "db/store_secrets.h"
#include "db/tables/store_templates.h"
#include "llm/client/llm_choice.h"
#include "report/data/invocation.h"
#include "report/text/status_text.h"
#include "report/tui/live_view.h"

#define MOST_SOLVERS 256 /* all that aafl-solverd takes */

typedef struct {
    const Plan *plan;
    const Settings *settings;
    char *state;
    char **env; /* of the daemons */
    MainLoop main_loop;
    Store *store; /* holding the store keeps a private cluster up while a daemon restarts */
    SupervisedDaemon *stalld, *solverd;
    int64_t campaign; /* 0 until it has begun */
    bool shows_view;
    StatusScope scope; /* of that view */
} Foreground;

static void finish(const GError *error, void *data)
{
    main_loop_end(error, &((Foreground *)data)->main_loop);
}

static bool open_store(Foreground *foreground, GError **error)
{
    if (!foreground->store)
        foreground->store =
            store_open(settings_text(foreground->settings, SETTING_POSTGRES_DSN), foreground->state, error);
    return foreground->store != NULL;
}

static bool start_solverd(Foreground *foreground, GError **error)
{
    g_autofree char *jobs = g_strdup_printf("%d", MIN(foreground->plan->cores, MOST_SOLVERS));
    SupervisedDaemonOptions options = {
        .part = PART_SOLVERD,
        .arguments = (char *[]){"--supervised", "--output", foreground->plan->output, "--jobs", jobs, NULL},
        .env = foreground->env,
        .on_end = finish,
        .data = foreground};
    foreground->solverd = supervised_daemon_start(foreground->main_loop.loop, &options, error);
    return foreground->solverd != NULL;
}

static void on_stalld_news(const char *line, G_GNUC_UNUSED bool cut, void *data)
{
    Foreground *foreground = data;
    g_autoptr(json_object) news = json_tokener_parse(line);
    g_autoptr(GError) error = daemon_error_in(news);
    if (foreground->campaign && error) {
        log_error("%s", error->message);
        return;
    }
    if (!foreground->campaign && !error) {
        foreground->campaign = json_integer(news, "campaign");
        llm_note_absence(foreground->settings);
        if (foreground->stalld && open_store(foreground, &error))
            start_solverd(foreground, &error);
        foreground->scope = (StatusScope){.stores = {foreground->store}, .campaign = foreground->campaign};
    }
    if (error)
        finish(error, foreground);
}

static bool start_stalld(Foreground *foreground, GError **error)
{
    g_autoptr(json_object) plan = plan_to_json(foreground->plan);
    SupervisedDaemonOptions options = {.part = PART_STALLD,
                                       .arguments = (char *[]){"--supervised", NULL},
                                       .env = foreground->env,
                                       .input = json_line(plan),
                                       .on_line = on_stalld_news,
                                       .on_end = finish,
                                       .data = foreground};
    foreground->stalld = supervised_daemon_start(foreground->main_loop.loop, &options, error);
    return foreground->stalld != NULL;
}

static bool print_summary(Foreground *foreground, GError **error)
{
    g_autofree char *summary =
        open_store(foreground, error) ? report_summary(foreground->store, foreground->campaign, error) : NULL;
    if (summary)
        fputs(summary, stdout);
    return summary != NULL;
}

static bool run_daemons(Foreground *foreground, double deadline, GError **error)
{
    MainLoop *main_loop = &foreground->main_loop;
    if (!main_loop_open(main_loop, NULL, NULL, error))
        return false;
    /* The view starts before the daemons, which inherit the standard error that it captures. */
    LiveViewOptions view = {&foreground->scope, true, main_loop_stop, main_loop};
    g_autoptr(LiveView) watch = foreground->shows_view ? live_view_start(main_loop->loop, &view) : NULL;
    invocation_save(foreground->state, NULL);
    if (!start_stalld(foreground, error))
        return false;
    g_autoptr(Timer) limit = timer_new(main_loop->loop, main_loop_stop, main_loop);
    if (deadline > 0)
        timer_once(limit, deadline - seconds_now());
    main_loop_run(main_loop);
    live_view_note_stopping(watch);
    /* The solver stops first, so that what it has found is still delivered. */
    g_clear_pointer(&foreground->solverd, supervised_daemon_free);
    g_clear_pointer(&foreground->stalld, supervised_daemon_free);
    g_clear_pointer(&watch, live_view_free);
    if (foreground->campaign)
        print_summary(foreground, main_loop->error ? NULL : &main_loop->error);
    return main_loop_result(main_loop, error);
}

static void foreground_clear(Foreground *foreground)
{
    if (foreground->store)
        store_close(foreground->store);
    main_loop_clear(&foreground->main_loop);
    g_strfreev(foreground->env);
    g_free(foreground->state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Foreground, foreground_clear)

bool foreground_run(const Plan *plan, const Settings *settings, double seconds, bool shows_view, GError **error)
{
    if (!llm_announce(settings, NULL, error))
        return false;
    double deadline = seconds > 0 ? seconds_now() + seconds : 0;
    g_auto(Foreground) foreground = {.plan = plan, .settings = settings, .shows_view = shows_view};
    foreground.state = store_state_directory_of(plan->output);
    foreground.env = g_environ_setenv(settings_environment(settings), "AAFL_STATE_DIR", foreground.state, true);
    foreground.env = g_environ_setenv(foreground.env, "AAFL_TEMPLATE_DIR", settings_template_directory(settings), true);
    secrets_hide_cluster(foreground.state);
    /* A private cluster starts beside the fuzzer, but a wrong POSTGRES_DSN must be refused before it. */
    if (settings_text(settings, SETTING_POSTGRES_DSN) && !open_store(&foreground, error))
        return false;

    g_autoptr(NewDirectories) new_directories = new_directories_note(plan);
    if (!campaign_lock(plan, "command.lock", 0, error))
        return false;
    bool interrupted = false;
    bool ran = probe_target(plan, &interrupted, error) && (interrupted || run_daemons(&foreground, deadline, error));
    if (!foreground.campaign && (!ran || interrupted))
        new_directories_remove(new_directories);
    else if (!foreground.campaign)
        log_info("the campaign ended before any blocker was looked for");
    return ran;
}
