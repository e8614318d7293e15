#include "findings/finding_announcer.h"

#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/log.h"

#define COMMAND_SECONDS 60
#define LAST_SECONDS 10
#define POLL_SECONDS 0.02

struct Announcer {
    char *list, *project;
    const Settings *settings;
    bool is_first; /* there was no list, and it has not started yet */
    GHashTable *known;
    GQueue waiting; /* findings; the command runs for the first */
    Child *command;
    double deadline;
    Timer *timer;
};

Announcer *announcer_new(const char *directory, const char *project, const Settings *settings)
{
    Announcer *announcer = g_new(Announcer, 1);
    *announcer = (Announcer){.list = path_join(directory, "announced"),
                             .project = g_strdup(project),
                             .settings = settings,
                             .known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autofree char *text = read_text(announcer->list, G_MAXINT);
    g_auto(GStrv) ids = g_strsplit(text ? text : "", "\n", -1);
    for (char **id = ids; *id; id++)
        g_hash_table_add(announcer->known, g_strdup(*id));
    announcer->is_first = !text;
    return announcer;
}

/* If the disk is full, a finding is announced twice rather than never. */
static void add_to_list(const Announcer *announcer, const char *id)
{
    FILE *list = fopen(announcer->list, "ae");
    if (!list)
        return;
    fprintf(list, "%s\n", id);
    fclose(list);
}

static char **environment_for(const json_object *finding)
{
    char **env = g_environ_unsetenv(environment_without_secrets(), "NOTIFY_SOCKET");
    static const char *const variables[][2] = {{"AAFL_PROJECT", "project"},
                                               {"AAFL_FINDING_ID", "id"},
                                               {"AAFL_FINDING_KIND", "kind"},
                                               {"AAFL_FINDING_PATH", "path"}};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        env = g_environ_setenv(env, variables[i][0], json_text(finding, variables[i][1]), true);
    return env;
}

static void start_command(Announcer *announcer, json_object *finding)
{
    const char *command = settings_text(announcer->settings, SETTING_AAFL_ON_FINDING);
    if (!command)
        return;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = NULL, env = environment_for(finding);
    g_autofree char *line = g_strconcat(json_line(finding), "\n", NULL);
    if (g_shell_parse_argv(command, NULL, &argv, &error))
        announcer->command =
            child_spawn(&(ChildOptions){.argv = argv, .env = env, .input = line, .err = CHILD_INHERIT}, &error);
    if (error)
        log_error("on_finding cannot run for finding %s: %s", json_text(finding, "id"), error->message);
    announcer->deadline = seconds_now() + COMMAND_SECONDS;
}

static bool command_has_ended(Announcer *announcer, const char *id)
{
    bool ended = child_wait(announcer->command, 0);
    if (!ended && seconds_now() < announcer->deadline)
        return false;
    g_autofree char *end =
        ended ? child_describe_end(announcer->command) : g_strdup_printf("was stopped after %d s", COMMAND_SECONDS);
    if (!ended || !child_succeeded(announcer->command))
        log_error("on_finding %s, for finding %s", end, id);
    g_clear_pointer(&announcer->command, child_free);
    return true;
}

static void advance(void *data)
{
    Announcer *announcer = data;
    for (json_object *finding; (finding = g_queue_peek_head(&announcer->waiting));) {
        if (!announcer->command)
            start_command(announcer, finding);
        if (announcer->command && !command_has_ended(announcer, json_text(finding, "id")))
            break;
        add_to_list(announcer, json_text(finding, "id"));
        json_object_put(g_queue_pop_head(&announcer->waiting));
    }
    if (announcer->command && announcer->timer)
        timer_once(announcer->timer, POLL_SECONDS);
}

void announcer_start(Announcer *announcer, sd_event *loop)
{
    if (announcer->is_first)
        add_to_list(announcer, "");
    announcer->is_first = false;
    announcer->timer = timer_new(loop, advance, announcer);
    timer_once(announcer->timer, 0);
}

void announcer_tell(Announcer *announcer, json_object *finding, const char *message)
{
    g_autoptr(json_object) owned = finding;
    if (!g_hash_table_add(announcer->known, g_strdup(json_text(owned, "id"))))
        return;
    if (announcer->is_first) {
        add_to_list(announcer, json_text(owned, "id"));
        return;
    }
    json_set_text(owned, "event", "finding");
    json_set_text(owned, "project", announcer->project);
    log_fields(LEVEL_WARNING, json_object_get(owned), "finding %s: %s", json_text(owned, "id"), message);
    g_queue_push_tail(&announcer->waiting, g_steal_pointer(&owned));
    if (announcer->timer)
        timer_once(announcer->timer, 0);
}

void announcer_free(Announcer *announcer)
{
    if (!announcer)
        return;
    g_clear_pointer(&announcer->timer, timer_free);
    double deadline = seconds_now() + LAST_SECONDS;
    for (advance(announcer); announcer->command && seconds_now() < deadline; advance(announcer))
        child_wait(announcer->command, POLL_SECONDS);
    if (announcer->waiting.length > 0)
        log_warning("on_finding has yet to run for %u of the findings; the next start makes up for it",
                    announcer->waiting.length);
    child_free(announcer->command);
    while (announcer->waiting.length > 0)
        json_object_put(g_queue_pop_head(&announcer->waiting));
    g_hash_table_unref(announcer->known);
    g_free(announcer->list);
    g_free(announcer->project);
    g_free(announcer);
}
