#include "common/service/service_duty.h"

#include "common/service/journal.h"
#include "common/spawn/event_loop.h"
#include "common/spawn/isolation.h"
#include "common/spawn/target_environment.h"
#include "db/known_server.h"
#include "db/private_cluster.h"
#include "llm/client/llm_choice.h"

static bool needs_restart(enum setting key)
{
    return key == SETTING_AFL_OUTPUT_DIR || key == SETTING_AFL_SYNC_DIR || key == SETTING_POSTGRES_DSN ||
           key == SETTING_AAFL_STATE_DIR || key == SETTING_AAFL_WORKSPACE || key == SETTING_AAFL_SANDBOX ||
           key == SETTING_CARM_HARVEST || key == SETTING_AAFL_TEMPLATE_DIR || key == SETTING_TARGET_DATA_FILES;
}

static void add_name(GString *list, const char *name)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

static bool describes_same_work(const Duty *duty, const Project *fresh)
{
    if (duty->role == ROLE_LIBRARY)
        return json_object_equal(duty->project->arena->library, fresh->arena->library);
    return arena_campaign_equal(project_campaign(duty->project, duty->role), project_campaign(fresh, duty->role));
}

static void take_settings(Duty *duty, Settings *fresh, const Project *project)
{
    g_autoptr(GString) changed = g_string_new(NULL), waiting = g_string_new(NULL);
    for (enum setting key = 0; key < SETTING_COUNT; key++) {
        if (g_strcmp0(settings_text(duty->settings, key), settings_text(fresh, key)) == 0 &&
            settings_is_set(duty->settings, key) == settings_is_set(fresh, key))
            continue;
        add_name(needs_restart(key) ? waiting : changed, setting_name(key));
        if (!needs_restart(key))
            settings_swap(duty->settings, fresh, key);
    }
    if (project && !describes_same_work(duty, project))
        add_name(waiting, duty->role == ROLE_LIBRARY ? "the library's keys" : "the campaign's keys");
    log_info("reloaded: %s changed", changed->len ? changed->str : "no setting");
    if (waiting->len)
        log_warning("a change of %s takes effect only at a restart", waiting->str);
}

static bool try_reload(Duty *duty, GError **error)
{
    g_autoptr(Project) project = NULL;
    if (duty->project && !(project = project_load(duty->project->name, error)))
        return false;
    g_autoptr(Settings) fresh = project_settings(project, duty->role, error);
    if (!fresh || !llm_check(fresh, error))
        return false;
    if (!settings_start_log(fresh, error)) {
        settings_start_log(duty->settings, NULL);
        return false;
    }
    take_settings(duty, fresh, project);
    g_ptr_array_add(duty->retired, g_steal_pointer(&fresh));
    return true;
}

static void reload(void *data)
{
    Duty *duty = data;
    g_autoptr(GError) error = NULL;
    if (!try_reload(duty, &error))
        log_error("keeping the old settings: %s", error->message);
}

static bool uses_host_database(const Duty *duty)
{
    g_autofree char *shared = project_host_database();
    return g_str_equal(settings_text(duty->settings, SETTING_AAFL_STATE_DIR), shared);
}

/* After a power cut, this host may be up long before the database's, and must not hold up its own boot. */
static void begin_without_database(void)
{
    log_warning("the database of POSTGRES_DSN is away; waiting for it");
    g_setenv(DAEMON_RESTARTED, "1", true);
    notify_status("waiting for the database");
    notify_ready();
}

Duty *duty_begin(const char *project, enum project_role role, GError **error)
{
    journal_adopt(project);
    g_autoptr(Duty) duty = g_new(Duty, 1);
    *duty = (Duty){.role = role, .retired = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free)};
    loop_set_reload(reload, duty);
    if (project && !(duty->project = project_load(project, error)))
        return NULL;
    duty->settings = project_settings(duty->project, role, error);
    if (!duty->settings || !settings_start_log(duty->settings, error) || !llm_check(duty->settings, error))
        return NULL;
    /* A command only warns, since its user is there to read that. */
    if (role != ROLE_LIBRARY && settings_switch(duty->settings, SETTING_AAFL_SANDBOX) && !isolation_check(error))
        return NULL;
    if (uses_host_database(duty))
        cluster_leave_start_to("aafl-database.service");
    g_autofree char *output = role == ROLE_ATTACH ? project_output(duty->settings) : NULL;
    g_autofree char *cache = output ? project_cache_beside(output) : g_strdup(g_get_user_cache_dir());
    if (known_server_is_away(settings_text(duty->settings, SETTING_POSTGRES_DSN), cache))
        begin_without_database();
    return g_steal_pointer(&duty);
}

void duty_free(Duty *duty)
{
    if (!duty)
        return;
    loop_set_reload(NULL, NULL);
    g_ptr_array_unref(duty->retired);
    settings_free(duty->settings);
    project_free(duty->project);
    g_free(duty);
}
