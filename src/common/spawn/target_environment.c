#include "common/spawn/target_environment.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const char *const withheld[] = {
    /* aafl's own */
    "AAFL_*", "POSTGRES_*", "PG*", "LLM_*", "AFL_OUTPUT_DIR", "AFL_SYNC_DIR",
    /* the service manager's */
    "CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "LISTEN_PID", "LISTEN_FD*",
    "JOURNAL_STREAM", "INVOCATION_ID",
    /* other programs' credentials */
    "*API_KEY", "*_ACCESS_KEY*", "*_PRIVATE_KEY", "*_TOKEN", "*_SECRET", "*_SECRET_KEY", "*_PASSWORD", "*_CREDENTIALS",
    "DATABASE_URL", "SSH_AUTH_SOCK"};

static bool is_withheld(const char *variable)
{
    g_autofree char *name = g_ascii_strup(variable, (gssize)strcspn(variable, "="));
    for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++)
        if (g_pattern_match_simple(withheld[i], name))
            return true;
    return false;
}

char **environment_for_target(char *const *env)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (env = env ? env : environ; *env; env++)
        if (!is_withheld(*env))
            g_strv_builder_add(kept, *env);
    return g_strv_builder_end(kept);
}
