#include "programs/aafl/status_subject.h"

#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "db/tables/store_campaigns.h"
#include "harness/records/arena_spec.h"

/* The directory of an arena's run, if `output` is one or holds its report. */
static char *run_directory_of(const char *output)
{
    g_autofree char *origin = path_join(output, "origin"), *path = path_join(output, "report.json");
    if (g_file_test(origin, G_FILE_TEST_IS_REGULAR))
        return real_path(output);
    g_autoptr(json_object) report = json_load_if_it_has(path, "run_directory");
    return g_strdup(json_text(report, "run_directory"));
}

static bool add_store(StatusScope *scope, const char *state_directory, GError **error)
{
    Store **slot = &scope->stores[scope->stores[0] != NULL];
    return !store_has_private_cluster(state_directory) || (*slot = store_open(NULL, state_directory, error));
}

static bool is_same_directory(const char *first, const char *second)
{
    g_autofree char *a = real_path(first), *b = real_path(second);
    return g_str_equal(a, b);
}

/*
 * This is for when there is no POSTGRES_DSN. OUT's own database wins over a shared one, unless a project is named. The
 * shared one is that of the host's services if we may use it and no other was named. A workspace's database is opened
 * beside either.
 */
static bool open_nearest(StatusScope *scope, const Settings *settings, const char *workspace, bool is_chosen,
                         GError **error)
{
    const char *output = settings_text(settings, SETTING_AFL_OUTPUT_DIR);
    const char *shared = settings_text(settings, SETTING_AAFL_STATE_DIR);
    g_autofree char *of_host = project_host_database();
    bool prefers_host = !settings_is_set(settings, SETTING_AAFL_STATE_DIR) || g_str_equal(shared, of_host);
    g_autofree char *dsn = prefers_host ? project_read_dsn() : NULL;
    shared = prefers_host && access(of_host, X_OK) == 0 ? of_host : shared;
    g_autofree char *own = store_state_directory_of(output), *of_arenas = store_state_directory_of(workspace);
    bool takes_own = store_has_private_cluster(own) && !(scope->project && (dsn || store_has_private_cluster(shared)));
    const char *first = takes_own ? own : shared;
    if (dsn && !takes_own ? !(scope->stores[0] = store_open(dsn, NULL, error)) : !add_store(scope, first, error))
        return false;
    if ((!is_chosen || scope->arena) && !is_same_directory(first, of_arenas) && !add_store(scope, of_arenas, error))
        return false;
    return scope->stores[0] ||
           fail_usage(error,
                      "%s holds no database of aafl; name a campaign's output directory with -o, or set POSTGRES_DSN",
                      output);
}

static bool has_campaign(const Settings *settings)
{
    g_autofree char *state = store_state_directory_of(settings_text(settings, SETTING_AFL_OUTPUT_DIR));
    return g_file_test(state, G_FILE_TEST_IS_DIR);
}

/* A project of this host knows its own database, and may give its parts other names. */
static bool load_service(StatusSubject *subject, const char *word, Settings **settings, GError **error)
{
    g_autofree char *name = word ? project_named_by(word) : NULL;
    const Project *project = subject->service = name ? project_load(name, error) : NULL;
    if (!project)
        return !name;
    enum project_role role = 0;
    while (role < ROLE_LIBRARY && !project_has(project, role))
        role++;
    const ArenaCampaign *campaign = project_campaign(project, role);
    subject->scope.project = campaign && campaign->name ? campaign->name : project->name;
    subject->scope.library = json_text(project->arena->library, "project");
    return (*settings = project_settings(project, role, error)) != NULL;
}

/* The template memory also makes a shared database, which need not know the project that is in the usual place. */
static bool fall_back_on_own(StatusScope *scope, const char *output, GError **error)
{
    g_autofree char *own = store_state_directory_of(output);
    if (!scope->project || !store_has_private_cluster(own))
        return true;
    bool found = false;
    if (!scope_has_project(scope, &found, error))
        return false;
    if (found)
        return true;
    store_close(scope->stores[0]);
    return (scope->stores[0] = store_open(NULL, own, error)) != NULL;
}

static bool find_campaign(StatusSubject *subject, const char *output, bool is_wanted, GError **error)
{
    StatusScope *scope = &subject->scope;
    if (!store_campaign_find(scope->stores[0], output, &scope->campaign, error))
        return false;
    scope->output = subject->output = scope->campaign ? real_path(output) : NULL;
    return scope->campaign || !is_wanted ||
           fail_usage(error, "the database has no campaign in %s; check -o, and use the POSTGRES_DSN that it ran with",
                      output);
}

bool subject_open(StatusSubject *subject, const Options *options, GError **error)
{
    StatusScope *scope = &subject->scope;
    bool is_given = options->flags[SETTING_AFL_OUTPUT_DIR] != NULL;
    if (options->operand && is_given)
        return fail_usage(error, "both a project and -o were given; use one of them");
    const Arena *file = options->arena;
    bool is_library = file && !file->fuzz && !file->attach && !is_given;
    scope->project = options->operand ? options->operand : is_library ? json_text(file->library, "project") : NULL;

    g_autoptr(Settings) of_service = NULL;
    bool names_database = settings_text(options->settings, SETTING_POSTGRES_DSN) ||
                          settings_is_set(options->settings, SETTING_AAFL_STATE_DIR);
    const char *word = options->operand                                               ? options->operand
                       : is_given || (!is_library && has_campaign(options->settings)) ? NULL
                                                                                      : options->arena_path;
    if (!load_service(subject, word, &of_service, names_database ? NULL : error) && !names_database)
        return false;
    const Settings *settings = of_service && !names_database ? of_service : options->settings;
    const char *output = settings_text(settings, SETTING_AFL_OUTPUT_DIR),
               *dsn = settings_text(settings, SETTING_POSTGRES_DSN);
    bool is_chosen =
        !scope->project && (file || settings_is_set(settings, SETTING_AFL_OUTPUT_DIR) || has_campaign(settings));

    g_autofree char *run = is_given ? run_directory_of(output) : NULL, *id = run ? path_join(run, "id") : NULL;
    g_autofree char *workspace = run ? g_canonicalize_filename("../../../..", run) : arena_workspace(settings);
    if (run && !(scope->arena = subject->arena = read_text(id, 100)))
        return fail_usage(error, "the run in %s is gone, or closed to this user; name its project instead", run);
    if (dsn ? !(scope->stores[0] = store_open(dsn, NULL, error))
            : !open_nearest(scope, settings, workspace, is_chosen, error) || !fall_back_on_own(scope, output, error))
        return false;
    return !is_chosen || run || find_campaign(subject, output, is_given || file, error);
}

json_object *subject_status(const StatusSubject *subject, unsigned rows, GError **error)
{
    const StatusScope *scope = &subject->scope;
    g_autoptr(json_object) status = scope_status(scope, rows, error);
    if (!status || status_count_projects(status) > 0 || scope_is_whole(scope))
        return g_steal_pointer(&status);
    if (scope->project)
        fail_usage(error, "the database has no project named %s; for an output directory, use -o", scope->project);
    else
        fail_usage(error, "the database has no such run; use the POSTGRES_DSN that it ran with");
    return NULL;
}

void subject_clear(StatusSubject *subject)
{
    for (int i = 0; i < SCOPE_MOST_STORES; i++)
        store_close(subject->scope.stores[i]);
    g_free(subject->arena);
    g_free(subject->output);
    project_free(subject->service);
}
