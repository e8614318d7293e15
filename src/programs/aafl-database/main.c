/* aafl-database: the main process of aafl-database.service. It keeps the cluster of the host's projects running. */
#include "common/service/daemon_main.h"
#include "common/service/host_project.h"
#include "common/service/journal.h"
#include "common/spawn/event_loop.h"
#include "db/store_load.h"

#define LOOK_SECONDS 1.0

typedef struct {
    Store *store;
    bool failing;
} Watch;

/* Any query starts a server that has died. */
static void look(void *data)
{
    Watch *watch = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *load = store_describe_load(watch->store, &error);
    if (error && !watch->failing)
        log_warning("%s; trying again", error->message);
    else if (!error && watch->failing)
        log_info("working again");
    watch->failing = error != NULL;
    notify_status("%s", error ? error->message : load);
}

static bool serve(GError **error)
{
    g_autoptr(Settings) settings = project_settings(NULL, ROLE_FUZZ, error);
    if (!settings)
        return false;
    if (settings_text(settings, SETTING_POSTGRES_DSN)) {
        log_info("POSTGRES_DSN is set, so this host needs no database of its own");
        notify_ready();
        return true;
    }
    g_auto(MainLoop) main_loop = {0};
    g_autoptr(Store) store = main_loop_open(&main_loop, NULL, NULL, error)
                                 ? store_open(NULL, settings_text(settings, SETTING_AAFL_STATE_DIR), error)
                                 : NULL;
    if (!store)
        return false;
    Watch watch = {store, false};
    g_autoptr(Timer) timer = timer_new(main_loop.loop, look, &watch);
    timer_every(timer, LOOK_SECONDS);
    look(&watch);
    notify_ready();
    main_loop_run(&main_loop);
    return main_loop_result(&main_loop, error);
}

int main(void)
{
    journal_adopt(NULL);
    g_autoptr(GError) error = NULL;
    return serve(&error) ? 0 : daemon_exit(error);
}
