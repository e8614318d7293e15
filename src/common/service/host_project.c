#include "common/service/host_project.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "campaign/afl/afl_instance.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/installed_paths.h"
#include "common/base/text.h"
#include "db/store.h"

#define ENDING ".yaml"
/* systemd takes these in an instance's name as they are. */
#define NAME_PATTERN "\\A[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}\\z"

static const char *projects_directory(void)
{
    const char *directory = g_getenv("AAFL_PROJECTS_DIR");
    return directory && *directory ? directory : "/var/lib/aafl";
}

char *project_host_database(void)
{
    return store_state_directory_of(projects_directory());
}

static char *file_of(const char *name)
{
    g_autofree char *directory = path_of_configuration("arenas.d");
    return g_strconcat(directory, "/", name, ENDING, NULL);
}

Project *project_load(const char *name, GError **error)
{
    if (!text_matches(name, NAME_PATTERN)) {
        fail_usage(error, "\"%.100s\" cannot name a project; use up to 100 letters, digits, dots, dashes and _", name);
        return NULL;
    }
    g_autoptr(Project) project = g_new(Project, 1);
    *project = (Project){g_strdup(name), file_of(name), path_join(projects_directory(), name), NULL};
    if (!g_file_test(project->file, G_FILE_TEST_EXISTS)) {
        fail_usage(error, "there is no project %s; describe it in %s, as aafl-arena(5) tells", name, project->file);
        return NULL;
    }
    project->arena = arena_load(project->file, error);
    return project->arena ? g_steal_pointer(&project) : NULL;
}

void project_free(Project *project)
{
    if (!project)
        return;
    arena_free(project->arena);
    g_free(project->name);
    g_free(project->file);
    g_free(project->directory);
    g_free(project);
}

static char *without_ending(const char *name)
{
    return g_str_has_suffix(name, ENDING) ? g_strndup(name, strlen(name) - strlen(ENDING)) : NULL;
}

char **project_names(void)
{
    g_autofree char *directory = path_of_configuration("arenas.d");
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (entry[0] != '.' && g_str_has_suffix(entry, ENDING))
            g_ptr_array_add(names, without_ending(entry));
    g_ptr_array_sort(names, text_compare_pointed);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

char *project_named_by(const char *word)
{
    g_autofree char *base = g_path_get_basename(word), *stem = without_ending(base);
    g_autofree char *file = file_of(stem ? stem : word), *given = g_canonicalize_filename(word, NULL);
    g_autofree char *real_file = real_path(file), *real_given = real_path(given);
    bool names_it = stem ? g_str_equal(real_file, real_given) : !strchr(word, '/');
    return names_it && g_file_test(file, G_FILE_TEST_EXISTS) ? g_strdup(stem ? stem : word) : NULL;
}

const ArenaCampaign *project_campaign(const Project *project, enum project_role role)
{
    return role == ROLE_FUZZ ? project->arena->fuzz : role == ROLE_ATTACH ? project->arena->attach : NULL;
}

bool project_has(const Project *project, enum project_role role)
{
    return role == ROLE_LIBRARY ? project->arena->library != NULL : project_campaign(project, role) != NULL;
}

const char *project_role_name(enum project_role role)
{
    static const char *const names[ROLES] = {"fuzz", "attach", "library"};
    g_assert(role < ROLES);
    return names[role];
}

GPtrArray *project_assignments(const Project *project, enum project_role role)
{
    const ArenaCampaign *campaign = project_campaign(project, role);
    return campaign ? campaign->settings : project->arena->settings;
}

char *project_output(const Settings *settings)
{
    g_autofree char *output = real_path(settings_text(settings, SETTING_AFL_OUTPUT_DIR));
    return afl_is_instance(output) ? g_path_get_dirname(output) : g_steal_pointer(&output);
}

char *project_cache_beside(const char *output)
{
    g_autofree char *state = store_state_directory_of(output);
    return path_join(state, "cache");
}

bool project_find_owner(const char *output, uid_t *owner)
{
    /* If we may not reach the directory, its nearest ancestor tells the owner. */
    g_autofree char *path = g_strdup(output);
    struct stat status = {0};
    while (stat(path, &status) < 0 && errno == EACCES) {
        g_autofree char *below = g_steal_pointer(&path);
        path = g_path_get_dirname(below);
    }
    if (status.st_mode)
        *owner = status.st_uid;
    return status.st_mode != 0;
}

/* Defaults that come before aafl.conf's, since projects must not share these places. */
static GPtrArray *own_places(const Project *project, enum project_role role)
{
    GPtrArray *places = assignments_new();
    if (role == ROLE_FUZZ)
        assignments_add(places, "AFL_OUTPUT_DIR", "out", project->file, project->directory);
    assignments_add(places, "AAFL_WORKSPACE", "workspace", project->file, project->directory);
    return places;
}

/* Outside a unit, this reads a credential from where systemd would take it. */
static char *read_credential(enum setting key)
{
    g_autofree char *name = g_strconcat("../credstore/aafl.", setting_name(key), NULL);
    g_autofree char *path = path_of_configuration(name);
    g_autofree char *text = config_read_file(path, NULL);
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

char *project_read_dsn(void)
{
    return read_credential(SETTING_POSTGRES_DSN);
}

static void add_credentials(GPtrArray *assignments)
{
    for (enum setting key = 0; key < SETTING_COUNT && !g_getenv("CREDENTIALS_DIRECTORY"); key++) {
        g_autofree char *text = setting_is_secret(key) ? read_credential(key) : NULL;
        if (text)
            assignments_add(assignments, setting_name(key), text, "/etc/credstore", NULL);
    }
}

static Settings *load_settings(const Project *project, enum project_role role, char *state_directory,
                               bool has_credentials, GError **error)
{
    char *flags[SETTING_COUNT] = {[SETTING_AAFL_STATE_DIR] = state_directory};
    g_autoptr(GPtrArray) places = project ? own_places(project, role) : NULL, credentials = assignments_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (project) {
        g_ptr_array_extend(all, places, NULL, NULL);
        g_ptr_array_extend(all, project_assignments(project, role), NULL, NULL);
    }
    if (has_credentials)
        add_credentials(credentials);
    g_ptr_array_extend(all, credentials, NULL, NULL);
    return settings_load_for_service(flags, all, error);
}

Settings *project_settings(const Project *project, enum project_role role, GError **error)
{
    if (project && !project_has(project, role)) {
        fail_usage(error, "%s has no %s part; start aafl@%s.service, which knows what it needs", project->file,
                   project_role_name(role), project->name);
        return NULL;
    }
    g_autofree char *shared = project_host_database();
    g_autoptr(Settings) settings = load_settings(project, role, shared, true, error);
    if (!settings || !project || role != ROLE_ATTACH)
        return g_steal_pointer(&settings);
    if (!settings_is_set(settings, SETTING_AFL_OUTPUT_DIR)) {
        fail_usage(error, "%s does not say which campaign to join; add output: under attach:", project->file);
        return NULL;
    }

    /* Whoever writes to a database decides what its solvers run, so another user's campaign keeps its own. */
    g_autofree char *output = project_output(settings), *own = store_state_directory_of(output);
    uid_t owner = 0;
    const struct passwd *ours = getpwnam(PROJECT_USER);
    if (project_find_owner(output, &owner) && owner != 0 && !(ours && owner == ours->pw_uid))
        return load_settings(project, role, own, false, error);
    return g_steal_pointer(&settings);
}
