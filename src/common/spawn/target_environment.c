#include "common/spawn/target_environment.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"

static const char *const withheld[] = {
    /* aafl's own */
    "AAFL_*", "POSTGRES_*", "PG*", "LLM_*", "AFL_OUTPUT_DIR", "AFL_SYNC_DIR",
    /* the service manager's */
    "CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "LISTEN_PID", "LISTEN_FD*",
    "JOURNAL_STREAM", "INVOCATION_ID",
    /* other programs' credentials */
    "*API_KEY", "*_ACCESS_KEY*", "*_PRIVATE_KEY", "*_TOKEN", "*_SECRET", "*_SECRET_KEY", "*_PASSWORD", "*_CREDENTIALS",
    "DATABASE_URL", "SSH_AUTH_SOCK"};

/* Other programs begin their keys with LD_ too, so the loader's variables are spelt out. */
static const char storable[] =
    "\\A(AFL_\\w+|(A|HWA|L|M|T|UB)SAN_(OPTIONS|SYMBOLIZER_PATH)|GLIBC_TUNABLES|"
    "LD_(LIBRARY_PATH|PRELOAD|AUDIT|BIND_(NOW|NOT|LAZY)|DYNAMIC_WEAK|HWCAP_MASK|ORIGIN_PATH|ASSUME_KERNEL)|"
    "QEMU_(LD_PREFIX|CPU|SET_ENV|UNSET_ENV|STACK_SIZE|GUEST_BASE|RESERVED_VA|UNAME))=";

static bool is_named(const char *variable, char *const *names)
{
    g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
    return names && g_strv_contains((const char *const *)names, name);
}

static bool is_withheld(const char *variable)
{
    g_autofree char *name = g_ascii_strup(variable, (gssize)strcspn(variable, "="));
    for (size_t i = 0; i < G_N_ELEMENTS(withheld); i++)
        if (g_pattern_match_simple(withheld[i], name))
            return true;
    return false;
}

char **environment_for_target_with(char *const *env, char *const *names)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (env = env ? env : environ; *env; env++)
        if (!is_withheld(*env) || is_named(*env, names))
            g_strv_builder_add(kept, *env);
    return g_strv_builder_end(kept);
}

char **environment_for_target(char *const *env)
{
    return environment_for_target_with(env, NULL);
}

char **environment_to_store(char *const *env, char *const *names)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (; *env; env++)
        if (text_matches(*env, storable) || is_named(*env, names))
            g_strv_builder_add(kept, *env);
    return g_strv_builder_end(kept);
}
