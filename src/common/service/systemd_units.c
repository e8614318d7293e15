#include "common/service/systemd_units.h"

#include "common/base/error.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/spawn/child.h"

#define SHOW_SECONDS 60
#define JOB_SECONDS 86400 /* the units have time limits of their own */

char *unit_of_work(const char *project, enum project_role role)
{
    static const char *const templates[ROLES] = {"aafl-stalld", "aafl-attach-stalld", "aafl-harnessd"};
    return g_strdup_printf("%s@%s.service", templates[role], project);
}

char *unit_of_solver(const char *project, enum project_role role)
{
    static const char *const templates[ROLES] = {"aafl-solverd", "aafl-attach-solverd"};
    return templates[role] ? g_strdup_printf("%s@%s.service", templates[role], project) : NULL;
}

static bool systemctl(char *const *words, char *const *names, double seconds, char **output, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    add_words(command, "systemctl");
    g_strv_builder_addv(command, (const char **)words);
    g_strv_builder_addv(command, (const char **)names);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    /* Or systemctl would report its own end as ours. */
    g_auto(GStrv) env = g_environ_unsetenv(g_get_environ(), "NOTIFY_SOCKET");
    return child_run(&(ChildOptions){.argv = argv, .env = env}, seconds, output, error);
}

bool units_tell(const char *verb, char *const *names, GError **error)
{
    return systemctl(WORDS(verb), names, JOB_SECONDS, NULL, error);
}

static void unit_free(void *data)
{
    Unit *unit = data;
    g_free(unit->name);
    g_free(unit->state);
    g_free(unit->status);
    g_free(unit);
}

static Unit *unit_from(const char *name, const char *properties)
{
    char *status = text_capture(properties, "^StatusText=(.+)$");
    Unit *unit = g_new(Unit, 1);
    *unit = (Unit){.name = g_strdup(name),
                   .state = text_capture(properties, "^ActiveState=(.+)$"),
                   .status = status ? status : g_strdup(""),
                   .failed = !text_matches(properties, "^Result=success$"),
                   .at_work = !text_matches(properties, "^ActiveState=(inactive|failed)$") ||
                              text_matches(properties, "^Job=\\d")};
    return unit;
}

GPtrArray *units_describe(char *const *names, GError **error)
{
    g_autofree char *output = NULL;
    if (!systemctl(WORDS("show", "--all", "--property=ActiveState,Result,StatusText,Job"), names, SHOW_SECONDS, &output,
                   error))
        return NULL;
    g_auto(GStrv) blocks = g_strsplit(output, "\n\n", -1);
    g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func(unit_free);
    for (size_t i = 0; names[i]; i++) {
        if (!blocks[i] || !text_matches(blocks[i], "^ActiveState=.")) {
            fail(error, "systemctl did not describe %s", names[i]);
            return NULL;
        }
        g_ptr_array_add(units, unit_from(names[i], blocks[i]));
    }
    return g_steal_pointer(&units);
}
