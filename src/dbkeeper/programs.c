#include "dbkeeper/programs.h"

#include <glob.h>
#include <string.h>

#include "base/error.h"

/* Debian's packages, then the PostgreSQL project's own RPMs. Fedora's are in PATH. */
static char *find_packaged(const char *version)
{
    g_autofree char *pattern = g_strdup_printf("/usr/{lib/postgresql/,pgsql-}%s/bin/initdb", version);
    glob_t found = {0};
    const char *newest = NULL;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (!newest || strverscmp(found.gl_pathv[i], newest) > 0)
                newest = found.gl_pathv[i];
    char *initdb = g_strdup(newest);
    globfree(&found);
    return initdb;
}

char *programs_find(const char *version, GError **error)
{
    g_autofree char *initdb = version ? find_packaged(version) : NULL;
    if (!initdb)
        initdb = g_find_program_in_path("initdb");
    if (!initdb)
        initdb = find_packaged("*");
    if (initdb)
        return g_path_get_dirname(initdb);
    fail(error, "PostgreSQL's initdb was not found; install postgresql (Debian) or postgresql-server (Fedora), or set "
                "POSTGRES_DSN");
    return NULL;
}
