/* What an untrusted program may see of an environment. */
#pragma once

/* Set for a daemon that was at work before: its settings are good, so it waits for the database. */
#define DAEMON_RESTARTED "AAFL_RESTARTED"

/* A copy of `env` (NULL: this process's) without credentials, the service manager's variables, or those settings of
 * aafl that afl-fuzz would take for misspelt ones of its own. Free with g_strfreev(). */
char **environment_for_target(char *const *env);
