/*
 * Named in LD_AUDIT, this gives a target the patched library wherever it would load the original: by search path, by
 * absolute name or with dlopen().
 */
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/mutator/mutator_protocol.h"

#define HOOK __attribute__((visibility("default")))

HOOK unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name): glibc's own
HOOK char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie, (void)flag;
    static char copy[PATH_MAX];
    const char *directory = getenv(AUDIT_ENV_LIBRARIES);
    struct stat file;
    if (!directory || !strchr(name, '/') || stat(name, &file) != 0)
        return (char *)name;
    snprintf(copy, sizeof copy, PATCHED_LIBRARY_FORMAT, directory, (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return access(copy, R_OK) == 0 ? copy : (char *)name;
}
