/* Runs untrusted programs under bubblewrap: no network, no home directory, no secrets, and few paths. */
#pragma once

#include "common/spawn/child.h"

/* Paths keep their names inside, so that debug information holds outside too. The vectors may be NULL. */
typedef struct {
    char *const *writable; /* directories; the first is the working directory */
    char *const *readable; /* beside the system's programs and libraries */
    char *const *env;      /* KEY=value, beside PATH, HOME and LC_ALL */
    char *const *aliases;  /* pairs of a writable directory and a second path for it; ignored without the sandbox */
} Sandbox;

/* For the whole process: the user's further read-only paths, and whether the user has turned the sandbox off. */
void sandbox_configure(bool enabled, char *const *readable);
/* A usage error, with the remedy, where bubblewrap cannot run. */
bool sandbox_try(GError **error);
/* The same for a library's code, where the user may turn the sandbox off. It also checks the read-only paths. */
bool sandbox_check(GError **error);

/* Like child_spawn() and child_run(); `env` and `directory` of the options are ignored. */
Child *sandbox_spawn(const Sandbox *sandbox, const ChildOptions *options, GError **error);
bool sandbox_run(const Sandbox *sandbox, const ChildOptions *options, double seconds, char **output, GError **error);
