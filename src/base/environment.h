/* What an untrusted program may see of an environment. */
#pragma once

/* A copy of `env` (NULL: this process's) without credentials, the service manager's variables, or those settings of
 * aafl that afl-fuzz would take for misspelt ones of its own. Free with g_strfreev(). */
char **environment_for_target(char *const *env);
