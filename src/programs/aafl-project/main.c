/* aafl-project: the main process of aafl@NAME.service, and its commands to stop and to check a reload. */
#include "common/base/error.h"
#include "common/service/daemon_main.h"
#include "common/service/journal.h"
#include "common/service/project_supervisor.h"
#include "llm/client/llm_choice.h"

static bool obey(const char *verb, const char *name, GError **error)
{
    journal_adopt(name);
    if (g_strcmp0(verb, "check") == 0)
        return project_check(name, llm_check, error);
    if (name && g_str_equal(verb, "run"))
        return project_supervise(name, llm_check, error);
    if (name && g_str_equal(verb, "stop"))
        return project_stop(name, error);
    return fail_usage(error, "aafl-project is started by systemd; use systemctl start aafl@PROJECT");
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return obey(argv[1], argc > 2 && *argv[2] ? argv[2] : NULL, &error) ? 0 : daemon_exit(error);
}
