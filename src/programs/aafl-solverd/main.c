/* aafl-solverd: claims blockers from the database and solves them. */
#include <locale.h>
#include <stdio.h>

#include "campaign/solving/solver_scheduler.h"
#include "common/base/error.h"
#include "common/base/installed_paths.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/daemon_main.h"
#include "common/service/systemd_service.h"
#include "common/spawn/sysctl.h"
#include "db/store_secrets.h"
#include "db/store_wait.h"
#include "llm/client/llm_choice.h"

#define MAX_WORKERS 256
#define NOT_GIVEN G_MININT

typedef struct {
    int workers;
    char *output, *project;
    char *flags[SETTING_COUNT];
    gboolean version, supervised, attach, service;
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    g_free(arguments->output);
    g_free(arguments->project);
    for (int i = 0; i < SETTING_COUNT; i++)
        g_free(arguments->flags[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool parse_arguments(Arguments *arguments, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &arguments->workers, "Work on N blockers at once (default: 1)", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output, "Serve only the campaign in OUT", "OUT"},
        {"project", 0, 0, G_OPTION_ARG_FILENAME, &arguments->project,
         "Serve the campaign of that project, as a service", "NAME"},
        {"attach", 0, 0, G_OPTION_ARG_NONE, &arguments->attach, "Of its campaigns, the one that it joins", NULL},
        {"service", 0, 0, G_OPTION_ARG_NONE, &arguments->service,
         "Serve every campaign, as a service; by default on all cores", NULL},
        {"env-file", 0, 0, G_OPTION_ARG_FILENAME, &arguments->flags[SETTING_AAFL_ENV_FILE],
         "Trust this file of settings, in place of ./.env", "FILE"},
        {"log-level", 0, 0, G_OPTION_ARG_FILENAME, &arguments->flags[SETTING_LOG_LEVEL],
         "DEBUG, INFO, WARNING, ERROR or CRITICAL", "LEVEL"},
        {"log-dir", 0, 0, G_OPTION_ARG_FILENAME, &arguments->flags[SETTING_LOG_DIR], "Write log files in DIR", "DIR"},
        {"supervised", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &arguments->supervised, NULL, NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &arguments->version, "Print the version", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Solves the blockers of running campaigns. It uses the database of "
                                          "POSTGRES_DSN, or else\nthe private one in AAFL_STATE_DIR.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return fail_usage(error, "%s; see aafl-solverd --help", cause->message);
    if (argc > 1)
        return fail_usage(error, "unexpected argument %s; see aafl-solverd --help", argv[1]);
    if (arguments->attach && !arguments->project)
        return fail_usage(error, "--attach names a campaign of a project; add --project NAME");
    if ((arguments->project || arguments->service) &&
        (arguments->output || arguments->flags[SETTING_LOG_LEVEL] || arguments->flags[SETTING_LOG_DIR] ||
         arguments->flags[SETTING_AAFL_ENV_FILE]))
        return fail_usage(
            error, "a service takes its settings from files; give no --output, --env-file, --log-level or --log-dir");
    /* A project's campaign says how many of them may be busy. */
    if (arguments->workers == NOT_GIVEN)
        arguments->workers = arguments->project   ? MAX_WORKERS
                             : arguments->service ? MIN(usable_cores(), MAX_WORKERS)
                                                  : 1;
    if (arguments->workers < 1 || arguments->workers > MAX_WORKERS)
        return fail_usage(error, "--jobs is %d; give a number from 1 to %d", arguments->workers, MAX_WORKERS);
    return true;
}

static void stop(void *loop)
{
    notify_stopping();
    sd_event_exit(loop, 0);
}

typedef struct {
    const Settings *settings;
    const char *output;
    Store *store;
} Opening;

/* With --output alone, this daemon lends more workers to a running `aafl fuzz`. */
static bool open_store(void *data, GError **error)
{
    Opening *opening = data;
    const Settings *settings = opening->settings;
    g_autofree char *own = opening->output ? store_state_directory_of(opening->output) : NULL;
    bool use_own = own && !settings_is_set(settings, SETTING_AAFL_STATE_DIR) && store_has_private_cluster(own);
    opening->store = store_open(settings_text(settings, SETTING_POSTGRES_DSN),
                                use_own ? own : settings_text(settings, SETTING_AAFL_STATE_DIR), error);
    return opening->store != NULL;
}

static bool work(const Arguments *arguments, const Settings *settings, GError **error)
{
    /* A command that starts this daemon has said it already. */
    bool names_llm = arguments->project || !arguments->supervised;
    if (names_llm && !llm_announce(settings, NULL, error))
        return false;
    /* Without the worker, every blocker would be marked as failed. */
    g_autofree char *worker = path_of_part(PART_WORKER, error);
    g_autoptr(sd_event) loop = worker ? loop_new(error) : NULL;
    if (!loop || !loop_on_stop(loop, stop, loop, error))
        return false;
    secrets_hide(settings);
    if (!secrets_check_isolation(settings, error))
        return false;
    Opening opening = {settings, arguments->output, NULL};
    if (!store_wait_until(loop, open_store, &opening, error))
        return !*error;
    g_autoptr(Store) store = opening.store;
    g_autoptr(SolverScheduler) scheduler = solver_scheduler_new(
        store, loop, settings,
        (SolverSchedulerOptions){(unsigned)arguments->workers, arguments->output, arguments->supervised}, error);
    if (!scheduler)
        return false;
    if (names_llm)
        llm_note_absence(settings);
    log_debug("ready, with %d worker%s", arguments->workers, plural(arguments->workers));
    notify_ready();
    return loop_run(loop, error);
}

static bool serve(Arguments *arguments, GError **error)
{
    if (!arguments->project && !arguments->service) {
        g_autoptr(Settings) settings = settings_load(arguments->flags, NULL, error);
        if (!settings || !settings_start_log(settings, error))
            return false;
        settings_log_dotenv(settings);
        return work(arguments, settings, error);
    }
    g_autoptr(SystemdService) service =
        systemd_service_begin(arguments->project, arguments->attach ? ROLE_ATTACH : ROLE_FUZZ, llm_check, error);
    if (service && service->project) {
        arguments->output = project_output(service->settings);
        arguments->supervised = true;
    }
    return service && work(arguments, service->settings, error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("aafl-solverd");
    g_auto(Arguments) arguments = {.workers = NOT_GIVEN};
    g_autoptr(GError) error = NULL;
    if (!parse_arguments(&arguments, argc, argv, &error))
        return log_exit(error);
    if (arguments.version) {
        puts("aafl-solverd " PACKAGE_VERSION);
        return 0;
    }
    return serve(&arguments, &error) ? 0 : daemon_exit(error);
}
