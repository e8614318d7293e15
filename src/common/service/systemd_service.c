#include "common/service/systemd_service.h"

#include "common/service/journal.h"
#include "common/spawn/event_loop.h"
#include "common/spawn/isolation.h"
#include "db/known_server.h"
#include "db/private_cluster.h"
#include "db/store_wait.h"

static bool needs_restart(enum setting key)
{
    return key == SETTING_AFL_OUTPUT_DIR || key == SETTING_AFL_SYNC_DIR || key == SETTING_POSTGRES_DSN ||
           key == SETTING_AAFL_STATE_DIR || key == SETTING_AAFL_WORKSPACE || key == SETTING_AAFL_SANDBOX ||
           key == SETTING_CARM_HARVEST || key == SETTING_AAFL_TEMPLATE_DIR || key == SETTING_TARGET_DATA_FILES ||
           key == SETTING_TARGET_ENV_NAMES || key == SETTING_AAFL_ENV_FILE;
}

static void add_name(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

static bool describes_same_work(const SystemdService *service, const Project *fresh)
{
    if (service->role == ROLE_LIBRARY)
        return json_object_equal(service->project->arena->library, fresh->arena->library);
    return arena_campaign_equal(project_campaign(service->project, service->role),
                                project_campaign(fresh, service->role));
}

static void take_settings(SystemdService *service, Settings *fresh, const Project *project)
{
    g_autoptr(GString) changed = g_string_new(NULL), waiting = g_string_new(NULL);
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        if (g_strcmp0(settings_text(service->settings, key), settings_text(fresh, key)) == 0 &&
            settings_is_set(service->settings, key) == settings_is_set(fresh, key))
            continue;
        add_name(needs_restart(key) ? waiting : changed, setting_name(key));
        if (!needs_restart(key))
            settings_swap(service->settings, fresh, key);
    }
    if (project && !describes_same_work(service, project))
        add_name(waiting, service->role == ROLE_LIBRARY ? "the library's keys" : "the campaign's keys");
    log_info("reloaded: %s changed", changed->len ? changed->str : "no setting");
    if (waiting->len)
        log_warning("a change of %s takes effect only at a restart", waiting->str);
}

static bool try_reload(SystemdService *service, GError **error)
{
    g_autoptr(Project) project = NULL;
    if (service->project && !(project = project_load(service->project->name, error)))
        return false;
    g_autoptr(Settings) fresh = project_settings(project, service->role, error);
    if (!fresh || !service->check(fresh, error))
        return false;
    if (!settings_start_log(fresh, error)) {
        settings_start_log(service->settings, NULL);
        return false;
    }
    take_settings(service, fresh, project);
    g_ptr_array_add(service->retired, g_steal_pointer(&fresh));
    return true;
}

static void reload(void *data)
{
    SystemdService *service = data;
    g_autoptr(GError) error = NULL;
    if (!try_reload(service, &error))
        log_error("keeping the old settings: %s", error->message);
}

static bool uses_host_database(const SystemdService *service)
{
    g_autofree char *shared = project_host_database();
    return g_str_equal(settings_text(service->settings, SETTING_AAFL_STATE_DIR), shared);
}

/* After a power cut, this host may be up long before the database's, and must not hold up its own boot. */
void systemd_service_report_waiting(void)
{
    notify_status("waiting for the database");
    notify_ready();
}

SystemdService *systemd_service_begin(const char *project, enum project_role role, SettingsCheck check, GError **error)
{
    journal_adopt(project);
    g_autoptr(SystemdService) service = g_new(SystemdService, 1);
    *service = (SystemdService){
        .role = role, .check = check, .retired = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free)};
    loop_set_reload(reload, service);
    if (project && !(service->project = project_load(project, error)))
        return NULL;
    service->settings = project_settings(service->project, role, error);
    if (!service->settings || !settings_start_log(service->settings, error) || !check(service->settings, error))
        return NULL;
    /* Even the private database needs protection here, since the projects of the host share it. */
    if (role != ROLE_LIBRARY && settings_switch(service->settings, SETTING_AAFL_SANDBOX) && !isolation_check(error))
        return NULL;
    if (uses_host_database(service))
        cluster_leave_start_to("aafl-database.service");
    g_autofree char *output = role == ROLE_ATTACH ? project_output(service->settings) : NULL;
    g_autofree char *cache = output ? project_cache_beside(output) : g_strdup(g_get_user_cache_dir());
    if (known_server_is_away(settings_text(service->settings, SETTING_POSTGRES_DSN), cache)) {
        log_warning("the database of POSTGRES_DSN is away; waiting for it");
        store_wait_enable();
        systemd_service_report_waiting();
    }
    return g_steal_pointer(&service);
}

void systemd_service_free(SystemdService *service)
{
    if (!service)
        return;
    loop_set_reload(NULL, NULL);
    g_ptr_array_unref(service->retired);
    settings_free(service->settings);
    project_free(service->project);
    g_free(service);
}
