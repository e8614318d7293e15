/* What an untrusted program may see of an environment, and what may be stored of it. */
#pragma once

/* Set for a daemon that was at work before: its settings are good, so it waits for the database. */
#define DAEMON_RESTARTED "AAFL_RESTARTED"

/* A copy of `env` (NULL: this process's) without credentials, the service manager's variables, or those settings of
 * aafl that afl-fuzz would take for misspelt ones of its own. Free with g_strfreev(). */
char **environment_for_target(char *const *env);
/* The same, but the variables in `names` are kept whatever they are called. */
char **environment_for_target_with(char *const *env, char *const *names);

/* The variables of `env` that may be stored and sent to other hosts: AFL++'s, the sanitizers', the loader's and those
 * in `names`. Free with g_strfreev(). */
char **environment_to_store(char *const *env, char *const *names);
