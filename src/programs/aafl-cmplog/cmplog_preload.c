/*
 * Preloaded into afl-fuzz when -c names a binary of its own. Debian's 4.04c then executes the main binary for both
 * fork servers, and 4.30c to 5.02c execute the CmpLog binary for both. All put the right one in argv[0], so this
 * executes that.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"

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
    bool may_be_mixed_up = cmplog && argv[0] && (strcmp(argv[0], cmplog) == 0 || strcmp(path, cmplog) == 0);
    return execve(may_be_mixed_up ? argv[0] : path, argv, environ);
}
