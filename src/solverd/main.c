/* aafl-solverd: claims blockers from the database and solves them. */
#include <locale.h>
#include <stdio.h>

#include "base/error.h"
#include "base/log.h"
#include "base/paths.h"
#include "base/text.h"
#include "solverd/scheduler.h"

#define MAX_WORKERS 256

typedef struct {
    int workers;
    char *output;
    char *flags[SETTING_COUNT];
    gboolean version, supervised;
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    g_free(arguments->output);
    for (int i = 0; i < SETTING_COUNT; i++)
        g_free(arguments->flags[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool parse_arguments(Arguments *arguments, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &arguments->workers, "Work on N blockers at once (default: 1)", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output, "Serve only the campaign in OUT", "OUT"},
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
    if (arguments->workers < 1 || arguments->workers > MAX_WORKERS)
        return fail_usage(error, "--jobs is %d; give a number from 1 to %d", arguments->workers, MAX_WORKERS);
    return true;
}

static void stop(void *loop)
{
    notify_stopping();
    sd_event_exit(loop, 0);
}

/* With --output alone, this lends more workers to a running `aafl fuzz`. */
static Store *open_store(const Settings *settings, const char *output, GError **error)
{
    g_autofree char *own = output ? store_state_directory_of(output) : NULL;
    bool use_own = own && !settings_is_set(settings, SETTING_AAFL_STATE_DIR) && store_has_private_cluster(own);
    return store_open(settings_text(settings, SETTING_POSTGRES_DSN),
                      use_own ? own : settings_text(settings, SETTING_AAFL_STATE_DIR), error);
}

static bool serve(const Arguments *arguments, GError **error)
{
    g_autoptr(Settings) settings = settings_load(arguments->flags, NULL, error);
    if (!settings || !settings_start_log(settings, error))
        return false;
    /* Without the worker, every blocker would be marked as failed. */
    g_autofree char *worker = path_of_part(PART_WORKER, error);
    g_autoptr(sd_event) loop = worker ? loop_new(error) : NULL;
    if (!loop || !loop_on_stop(loop, stop, loop, error))
        return false;
    g_autoptr(Store) store = open_store(settings, arguments->output, error);
    if (!store)
        return false;
    g_autoptr(Scheduler) scheduler = scheduler_new(
        store, loop, settings,
        (SchedulerOptions){(unsigned)arguments->workers, arguments->output, arguments->supervised}, error);
    if (!scheduler)
        return false;
    log_debug("ready, with %d worker%s", arguments->workers, plural(arguments->workers));
    notify_ready();
    return loop_run(loop, error);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("aafl-solverd");
    g_auto(Arguments) arguments = {.workers = 1};
    g_autoptr(GError) error = NULL;
    if (!parse_arguments(&arguments, argc, argv, &error))
        return log_exit(error);
    if (arguments.version) {
        puts("aafl-solverd " PACKAGE_VERSION);
        return 0;
    }
    return serve(&arguments, &error) ? 0 : log_exit(error);
}
