#include "dbkeeper/programs.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "store/cluster_layout.h"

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

static char *find_in_path(void)
{
    g_autofree char *link = g_find_program_in_path("initdb");
    return link ? realpath(link, NULL) : NULL;
}

static bool has_version(char *initdb, const char *version)
{
    g_autofree char *banner = NULL;
    if (!child_run(&(ChildOptions){.argv = (char *[]){initdb, "--version", NULL}, .directory = "/"}, 30, &banner, NULL))
        return false;
    g_autofree char *wanted = g_strdup_printf("(PostgreSQL) %s.", version);
    return strstr(banner, wanted) != NULL;
}

char *programs_find(const char *version, GError **error)
{
    g_autofree char *packaged = find_packaged(version ? version : "*");
    if (packaged)
        return g_path_get_dirname(packaged);
    g_autofree char *initdb = find_in_path();
    if (initdb && (!version || has_version(initdb, version)))
        return g_path_get_dirname(initdb);
    if (version)
        fail(error,
             "its data needs PostgreSQL version %s; install that, or remove " CLUSTER_HOME
             " there to start a new history",
             version);
    else
        fail(error, "PostgreSQL's initdb was not found; install postgresql (Debian) or postgresql-server (Fedora), or "
                    "set POSTGRES_DSN");
    return NULL;
}
