/* aafl check: whether the settings, the arenas and the host are fit for work, and else the remedy. */
#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "campaign/setup/plan_builder.h"
#include "campaign/setup/project_plan.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/config/library_keys.h"
#include "common/service/unit_grant.h"
#include "db/server/postgres_paths.h"
#include "db/store.h"
#include "harness/records/arena_spec.h"
#include "programs/aafl/check_host.h"
#include "programs/aafl/check_llm.h"
#include "programs/aafl/command_options.h"
#include "programs/aafl/commands.h"

/* One role of one arena. */
typedef struct {
    const Project *project; /* without a name if it is a file for the commands, and no project of this host */
    enum project_role role;
    const Settings *settings;
    const char *subject;
} Work;

static bool lies_in_any(const char *path, char *const *directories)
{
    for (; path && *directories; directories++)
        if (path_within(path, *directories))
            return true;
    return false;
}

static bool check_visible(const Work *work, const char *path, GError **error)
{
    bool has_own_tmp = work->project->name && work->role != ROLE_ATTACH;
    return !has_own_tmp || !lies_in_any(path, WORDS("/tmp", "/var/tmp")) ||
           fail_usage(error, "the service has a /tmp of its own, and cannot see %s; move that to /opt or /srv", path);
}

static bool check_writable(const Work *work, const char *path, GError **error)
{
    if (!path || (work->project->name && path_within(path, work->project->directory)))
        return true;
    bool is_sealed = lies_in_any(path, WORDS("/usr", "/etc")) ||
                     (work->role != ROLE_ATTACH && lies_in_any(path, WORDS("/home", "/root")));
    if (is_sealed && work->project->name)
        return fail_usage(error, "the service may not write to %s; choose a place in /srv or %s", path,
                          work->project->directory);
    g_autofree char *existing = g_strdup(path);
    while (access(existing, F_OK) < 0 && errno == ENOENT) {
        g_autofree char *below = g_steal_pointer(&existing);
        existing = g_path_get_dirname(below);
    }
    const struct passwd *account = getpwuid(geteuid());
    g_autofree char *user = account ? g_strdup(account->pw_name) : g_strdup_printf("%u", geteuid());
    g_autofree char *quoted = g_shell_quote(path);
    return check_visible(work, path, error) &&
           (access(existing, W_OK | X_OK) == 0 ||
            fail_usage(error, "%s cannot write to %s; as root, run: install -d -o %s %s", user, path, user, quoted));
}

/* A command keeps its private database in its output directory or workspace. */
static bool check_cluster(const Work *work, const char *directory, GError **error)
{
    g_autofree char *state = store_state_directory_of(directory);
    return work->project->name || settings_text(work->settings, SETTING_POSTGRES_DSN) ||
           postgres_can_read(state, error);
}

static char *check_campaign(const Work *work, GError **error)
{
    const ArenaCampaign *request = project_campaign(work->project, work->role);
    g_autoptr(Plan) plan = work->project->name
                               ? project_plan(work->project, work->role, work->settings, error)
                               : (work->role == ROLE_FUZZ ? plan_fuzz : plan_attach)(request, work->settings, error);
    if (!plan || !check_visible(work, plan->target->program, error) || !check_visible(work, plan->seeds, error) ||
        !check_visible(work, plan->cmplog, error) || !check_writable(work, plan->output, error) ||
        !check_writable(work, plan->sync_directory, error) || !check_cluster(work, plan->output, error))
        return NULL;
    return g_strdup_printf("%s, in %s", plan->target->program, plan->output);
}

static char *check_library(const Work *work, GError **error)
{
    const json_object *library = work->project->arena->library;
    const char *source = json_text(library, "source");
    bool is_local = source && !library_source_is_url(source);
    if (is_local && access(source, R_OK) < 0) {
        fail_usage(error, "cannot read %s: %s; correct source:, or its permissions", source, g_strerror(errno));
        return NULL;
    }
    g_autofree char *workspace = arena_workspace(work->settings);
    if (!check_visible(work, is_local ? source : NULL, error) || !check_writable(work, workspace, error) ||
        !check_cluster(work, workspace, error))
        return NULL;
    return g_strdup(json_text(library, "project"));
}

static bool check_on_finding(const Work *work, GError **error)
{
    const char *command = settings_text(work->settings, SETTING_AAFL_ON_FINDING);
    g_auto(GStrv) argv = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &argv, NULL))
        return true;
    g_autofree char *program = g_find_program_in_path(argv[0]);
    return program ? check_visible(work, program, error)
                   : fail_usage(error, "on_finding cannot run %s; correct its path, or chmod +x it", argv[0]);
}

static void check_work(Verdicts *verdicts, const void *data)
{
    const Work *work = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *what = (work->role == ROLE_LIBRARY ? check_library : check_campaign)(work, &error);
    if (what && check_on_finding(work, &error) &&
        check_writable(work, settings_text(work->settings, SETTING_LOG_DIR), &error))
        verdict_ok(work->subject, "%s", what);
    else
        verdict_lack(verdicts, true, work->subject, "%s", error->message);
}

static void check_as_service(Verdicts *verdicts, const Work *work)
{
    g_autofree char *user = work->role == ROLE_ATTACH ? grant_user(work->project->name) : g_strdup(PROJECT_USER);
    const struct passwd *account = getpwnam(user);
    uid_t uid = account ? account->pw_uid : geteuid();
    g_autofree char *output = project_output(work->settings);
    g_autoptr(GError) error = NULL;
    if (work->role == ROLE_ATTACH && !grant_check(work->project->name, output, uid, &error))
        verdict_lack(verdicts, true, work->subject, "%s", error->message);
    else if (geteuid() == 0 || geteuid() == uid)
        verdicts_as(verdicts, user, check_work, work);
    else
        verdict_lack(verdicts, false, work->subject,
                     "it is well formed; to learn whether %s can use it, run this as root", user);
}

/* Root could join anyone's campaign, but would then run that user's program with its own rights. */
static void check_as_command(Verdicts *verdicts, const Work *work)
{
    g_autofree char *output = project_output(work->settings);
    uid_t owner = geteuid();
    const struct passwd *account =
        work->role == ROLE_ATTACH && project_find_owner(output, &owner) && owner != geteuid() ? getpwuid(owner) : NULL;
    g_autofree char *file = g_shell_quote(work->project->file);
    if (account)
        verdict_lack(verdicts, true, work->subject,
                     "%s belongs to %s, and AFL++ lets nobody else read its files; run: sudo -u %s aafl attach -a %s "
                     "(or make it a project in /etc/aafl/arenas.d, and run: aafl grant PROJECT)",
                     output, account->pw_name, account->pw_name, file);
    else
        check_work(verdicts, work);
}

static void check_roles(Verdicts *verdicts, const Project *project, const Options *options, bool ask_llm)
{
    bool llm_seen = false;
    for (enum project_role role = 0; role < ROLES; role++) {
        if (!project_has(project, role))
            continue;
        g_autofree char *subject = g_strdup_printf("%s, %s", project->file, project_role_name(role));
        g_autoptr(GError) error = NULL;
        g_autoptr(Settings) settings = project->name
                                           ? project_settings(project, role, &error)
                                           : settings_load(options->flags, project_assignments(project, role), &error);
        if (!settings) {
            verdict_lack(verdicts, true, subject, "%s", error->message);
            continue;
        }
        (project->name ? check_as_service : check_as_command)(verdicts, &(Work){project, role, settings, subject});
        g_autofree char *llm_subject = g_strconcat(project->file, ", model", NULL);
        if (!llm_seen)
            check_llm_settings(verdicts, llm_subject, settings, ask_llm);
        llm_seen = true;
        const char *dsn = settings_text(settings, SETTING_POSTGRES_DSN);
        if (dsn && g_strcmp0(dsn, settings_text(options->settings, SETTING_POSTGRES_DSN)) != 0)
            check_database(verdicts, subject, dsn);
    }
}

static Project *load_file(const char *path, GError **error)
{
    Arena *arena = arena_load(path, error);
    return arena ? g_memdup2(&(Project){.file = g_strdup(path), .arena = arena}, sizeof(Project)) : NULL;
}

static void check_arena(Verdicts *verdicts, const char *word, const Options *options, bool ask_llm, HostNeeds *needs)
{
    bool is_file = options->operand && g_file_test(word, G_FILE_TEST_IS_REGULAR);
    g_autofree char *name = project_named_by(word);
    g_autoptr(GError) error = NULL;
    g_autoptr(Project) project = name || !(is_file || text_matches(word, "/|\\.ya?ml\\z"))
                                     ? project_load(name ? name : word, &error)
                                     : load_file(word, &error);
    if (!project) {
        verdict_lack(verdicts, true, "arena", "%s", error->message);
        return;
    }
    needs->campaigns |= project_has(project, ROLE_FUZZ) || project_has(project, ROLE_ATTACH);
    needs->libraries |= project_has(project, ROLE_LIBRARY);
    needs->services |= project->name != NULL;
    check_roles(verdicts, project, options, ask_llm);
}

bool command_check(char **argv, GError **error)
{
    g_auto(Options) options = {0};
    gboolean ask_llm = false;
    const GOptionEntry entries[] = {
        {"model", 0, 0, G_OPTION_ARG_NONE, &ask_llm, "also ask the language model one small question", NULL},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {.synopsis = "[FILE | PROJECT]",
                         .summary = "Checks the settings, an arena (else every project's) and the host, and says what "
                                    "to mend.",
                         .entries = entries,
                         .takes_operand = true,
                         .arena_is_operand = true};
    if (!options_parse(&options, &usage, argv, error))
        return false;
    verdict_ok("settings", "they are valid");
    Verdicts verdicts = {0};
    g_auto(GStrv) words = options.operand ? g_strdupv(WORDS(options.operand)) : project_names();
    HostNeeds needs = {.campaigns = !words[0], .libraries = !words[0], .settings = options.settings};
    for (char **word = words; *word; word++)
        check_arena(&verdicts, *word, &options, ask_llm, &needs);
    if (!words[0])
        check_llm_settings(&verdicts, "model", options.settings, ask_llm);
    check_host(&verdicts, &needs);
    return verdicts.failures == 0 || fail_usage(error, "%d check%s failed; the lines with FAILED give the remedy",
                                                verdicts.failures, plural(verdicts.failures));
}
