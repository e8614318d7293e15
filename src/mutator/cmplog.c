/*
 * Preloaded into afl-fuzz when -c names a binary of its own. Debian's 4.04c puts that name in argv[0] but executes the
 * main target, so CmpLog silently does nothing. This executes what was named, as other builds of afl-fuzz do.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mutator/protocol.h"

/* This module is the first in LD_PRELOAD, and targets must not inherit it. */
__attribute__((constructor)) static void leave_ld_preload(void)
{
    const char *list = getenv("LD_PRELOAD");
    const char *others = list ? strchr(list, ':') : NULL;
    if (others)
        setenv("LD_PRELOAD", others + 1, 1);
    else
        unsetenv("LD_PRELOAD");
}

__attribute__((visibility("default"))) int execv(const char *path, char *const argv[])
{
    const char *cmplog = getenv(CMPLOG_ENV_BINARY);
    return execve(cmplog && argv[0] && strcmp(argv[0], cmplog) == 0 ? cmplog : path, argv, environ);
}
