#include "db/server/postgres_paths.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/spawn/child.h"
#include "db/server/cluster_layout.h"

#define MOST_VERSION_BYTES 64

/* Debian's packages and the PostgreSQL project's own RPMs. Fedora's are in PATH, but for those that it keeps for
 * upgrades. */
static char *find_packaged(const char *version)
{
    g_autofree char *pattern = g_strdup_printf("/usr/{lib/postgresql/,pgsql-%s}%s/bin/initdb",
                                               version ? ",lib64/pgsql/postgresql-" : "", version ? version : "*");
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

int postgres_major_version(const char *directory)
{
    g_autofree char *initdb = path_join(directory, "initdb"), *banner = NULL;
    child_run(&(ChildOptions){.argv = (char *[]){initdb, "--version", NULL}, .directory = "/"}, 30, &banner, NULL);
    g_autofree char *major = banner ? text_capture(banner, "\\(PostgreSQL\\) (\\d+)") : NULL;
    return major ? (int)g_ascii_strtoll(major, NULL, 10) : 0;
}

char *postgres_find_programs(const char *version, GError **error)
{
    g_autofree char *packaged = find_packaged(version);
    if (packaged)
        return g_path_get_dirname(packaged);
    g_autofree char *initdb = find_in_path();
    g_autofree char *directory = initdb ? g_path_get_dirname(initdb) : NULL;
    if (directory && (!version || postgres_major_version(directory) == g_ascii_strtoll(version, NULL, 10)))
        return g_steal_pointer(&directory);
    if (version)
        fail(error,
             "its data needs PostgreSQL version %s, which is not installed. Install postgresql-%s (Debian and Ubuntu; "
             "if apt has none, first run /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh) or "
             "postgresql-upgrade (Fedora), or put that version's initdb in PATH, and start again: the data then moves "
             "to the newest version by itself. "
             "Or rename " CLUSTER_HOME " there to start a new history",
             version, version);
    else
        fail(error, "PostgreSQL's initdb was not found; install postgresql (Debian) or postgresql-server (Fedora), or "
                    "set POSTGRES_DSN");
    return NULL;
}

bool postgres_can_read(const char *state_directory, GError **error)
{
    g_autofree char *path = path_join(state_directory, CLUSTER_HOME, "data", "PG_VERSION");
    g_autofree char *version = read_text(path, MOST_VERSION_BYTES);
    g_autofree char *programs = version ? postgres_find_programs(g_strstrip(version), error) : NULL;
    if (version && !programs)
        g_prefix_error(error, "the private database in %s cannot start: ", state_directory);
    return !version || programs;
}
