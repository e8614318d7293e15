#include "common/service/project_supervisor.h"

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/systemd_units.h"
#include "common/spawn/event_loop.h"

#define POLL_SECONDS 2.0

typedef struct {
    const char *name;
    SettingsCheck check;
    MainLoop main_loop;
    bool wanted[ROLES], ended[ROLES];
    GError *failure; /* of the first role that has failed for good */
} ProjectSupervisor;

static bool load(const char *name, SettingsCheck check, bool roles[ROLES], GError **error)
{
    g_autoptr(Project) project = project_load(name, error);
    for (enum project_role role = 0; project && role < ROLES; role++) {
        roles[role] = project_has(project, role);
        g_autoptr(Settings) settings = roles[role] ? project_settings(project, role, error) : NULL;
        if (roles[role] && !(settings && check(settings, error)))
            return false;
    }
    return project != NULL;
}

typedef char *(*UnitNamer)(const char *project, enum project_role role);

/* The names are in the order of their roles. */
static char **unit_names(const char *project, const bool roles[ROLES], UnitNamer name_of)
{
    GPtrArray *names = g_ptr_array_new();
    for (enum project_role role = 0; role < ROLES; role++)
        if (roles[role])
            list_include(names, name_of(project, role));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

static bool fail_as(const Unit *unit, GError **error)
{
    return *unit->status ? fail(error, "%s failed: %s", unit->name, unit->status)
                         : fail(error, "%s failed; see journalctl -u %s", unit->name, unit->name);
}

static bool start(const ProjectSupervisor *supervisor, UnitNamer name_of, GError **error)
{
    g_auto(GStrv) names = unit_names(supervisor->name, supervisor->wanted, name_of);
    g_autoptr(GError) cause = NULL;
    if (!names[0] || units_tell("start", names, &cause))
        return true;
    g_autoptr(GPtrArray) units = units_describe(names, NULL);
    each_of (const Unit, unit, units)
        if (unit->failed)
            return fail_as(unit, error);
    return fail(error, "%s", cause->message);
}

static void take_end(ProjectSupervisor *supervisor, enum project_role role, const Unit *unit)
{
    supervisor->ended[role] = true;
    g_autoptr(GError) failure = NULL;
    if (unit->failed && !fail_as(unit, &failure))
        log_error("%s", failure->message);
    else
        log_info("%s has ended", unit->name);
    if (!supervisor->failure)
        supervisor->failure = g_steal_pointer(&failure);
    g_autofree char *solver = unit_of_solver(supervisor->name, role);
    g_autoptr(GError) error = NULL;
    if (solver && !units_tell("stop", WORDS(solver), &error))
        log_warning("%s", error->message);
}

static void poll_units(void *data)
{
    ProjectSupervisor *supervisor = data;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = unit_names(supervisor->name, supervisor->wanted, unit_of_work);
    g_autoptr(GPtrArray) units = units_describe(names, &error);
    if (!units) {
        log_warning("%s", error->message);
        return;
    }
    g_autoptr(GString) status = g_string_new(NULL);
    bool at_work = false;
    guint index = 0;
    for (enum project_role role = 0; role < ROLES; role++) {
        const Unit *unit = supervisor->wanted[role] ? units->pdata[index++] : NULL;
        if (!unit)
            continue;
        if (!unit->at_work && !supervisor->ended[role])
            take_end(supervisor, role, unit);
        supervisor->ended[role] = !unit->at_work;
        at_work |= unit->at_work;
        bool has_status = g_str_equal(unit->state, "active") && *unit->status;
        const char *ending = unit->failed ? "failed" : "ended";
        g_string_append_printf(status, "%s%s: %s", status->len ? " | " : "", project_role_name(role),
                               has_status      ? unit->status
                               : unit->at_work ? unit->state
                                               : ending);
    }
    notify_status("%s", status->str);
    if (!at_work)
        main_loop_end(supervisor->failure, &supervisor->main_loop);
}

static void reload_units(const ProjectSupervisor *supervisor, UnitNamer name_of)
{
    g_auto(GStrv) names = unit_names(supervisor->name, supervisor->wanted, name_of);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) units = names[0] ? units_describe(names, &error) : NULL;
    each_of (const Unit, unit, units)
        if (g_str_equal(unit->state, "active"))
            units_tell("reload", WORDS(unit->name), error ? NULL : &error);
    if (error)
        log_error("cannot reload: %s", error->message);
}

static void reload(void *data)
{
    const ProjectSupervisor *supervisor = data;
    bool roles[ROLES];
    g_autoptr(GError) error = NULL;
    if (!load(supervisor->name, supervisor->check, roles, &error)) {
        log_error("keeping the old settings: %s", error->message);
        return;
    }
    for (enum project_role role = 0; role < ROLES; role++)
        if (roles[role] != supervisor->wanted[role])
            log_warning("%s %s takes effect only at a restart", roles[role] ? "adding" : "removing",
                        project_role_name(role));
    reload_units(supervisor, unit_of_work);
    reload_units(supervisor, unit_of_solver);
}

bool project_supervise(const char *name, SettingsCheck check, GError **error)
{
    ProjectSupervisor supervisor = {.name = name, .check = check};
    loop_set_reload(reload, &supervisor);
    /* There is no event loop yet, so that SIGTERM ends a start that hangs. */
    notify_status("starting");
    if (!load(name, check, supervisor.wanted, error) || !start(&supervisor, unit_of_work, error) ||
        !start(&supervisor, unit_of_solver, error))
        return false;
    bool ran = main_loop_open(&supervisor.main_loop, NULL, NULL, error);
    if (ran) {
        g_autoptr(Timer) timer = timer_new(supervisor.main_loop.loop, poll_units, &supervisor);
        timer_every(timer, POLL_SECONDS);
        notify_ready();
        poll_units(&supervisor);
        main_loop_run(&supervisor.main_loop);
        ran = main_loop_result(&supervisor.main_loop, error);
    }
    g_clear_error(&supervisor.failure);
    main_loop_clear(&supervisor.main_loop);
    return ran;
}

/* This stops every role, since the arena may have changed. Solvers go first, so that what they have found is still
 * delivered. */
bool project_stop(const char *name, GError **error)
{
    /* After its own crash, systemd starts this program again, and it finds the units at work. */
    if (text_matches(g_getenv("SERVICE_RESULT"), "\\A(signal|core-dump|watchdog)\\z"))
        return true;
    const bool all[ROLES] = {true, true, true};
    g_auto(GStrv) solvers = unit_names(name, all, unit_of_solver), others = unit_names(name, all, unit_of_work);
    bool stopped = units_tell("stop", solvers, error);
    stopped &= units_tell("stop", others, stopped ? error : NULL);
    /* Fuzzers outlive an aafl-stalld that has crashed, for the next one to take over. None will now. */
    g_autofree char *fuzzing = unit_of_work(name, ROLE_FUZZ);
    units_tell("kill", WORDS(fuzzing), NULL);
    return stopped;
}

bool project_check(const char *name, SettingsCheck check, GError **error)
{
    g_autoptr(Settings) settings = name ? NULL : project_settings(NULL, ROLE_FUZZ, error);
    if ((settings && check(settings, error)) || (name && load(name, check, (bool[ROLES]){0}, error)))
        return true;
    g_prefix_error(error, "keeping the old settings: ");
    return false;
}
