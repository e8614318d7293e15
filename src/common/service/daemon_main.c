#include "common/service/daemon_main.h"

#include <stdio.h>

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/spawn/event_loop.h"

void daemon_tell(json_object *news)
{
    puts(json_line(news));
    fflush(stdout);
}

GError *daemon_error_in(const json_object *news)
{
    const char *message = json_text(news, "error");
    return message ? g_error_new_literal(AAFL_ERROR, json_flag(news, "usage") ? AAFL_ERROR_USAGE : AAFL_ERROR_FAILED,
                                         message)
                   : NULL;
}

int daemon_exit(const GError *error)
{
    notify_status("%s", error->message);
    return log_exit(error);
}

int daemon_main(const Daemon *daemon, int argc, char **argv)
{
    g_set_prgname(daemon->name);
    const char *option = argc == 2 ? argv[1] : "";
    g_autoptr(GError) error = NULL;
    if (g_str_equal(option, "--version"))
        return printf("%s " PACKAGE_VERSION "\n", daemon->name) < 0;
    if (g_str_equal(option, "--help") || g_str_equal(option, "-h"))
        return printf("Usage: %s --project NAME%s | --supervised\n%s\n", daemon->name,
                      daemon->attaches ? " [--attach]" : "", daemon->help) < 0;
    bool attach = daemon->attaches && argc == 4 && g_str_equal(argv[3], "--attach");
    if ((argc == 3 || attach) && g_str_equal(argv[1], "--project"))
        return daemon->serve_project(argv[2], attach, &error) ? 0 : daemon_exit(error);
    if (!g_str_equal(option, "--supervised")) {
        fail_usage(&error, "%s", daemon->hint);
        return log_exit(error);
    }
    if (daemon->serve(&error))
        return 0;
    g_autoptr(json_object) news = json_object_new_object();
    json_set_text(news, "error", error->message);
    json_set_flag(news, "usage", g_error_matches(error, AAFL_ERROR, AAFL_ERROR_USAGE));
    daemon_tell(news);
    return error_exit_status(error);
}
