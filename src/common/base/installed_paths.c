#include "common/base/installed_paths.h"

#include <stdbool.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "directories.h"

static const struct {
    const char *directory;
    const char *name;
} parts[] = {
    [PART_STALLD] = {AAFL_SBINDIR, "aafl-stalld"},
    [PART_SOLVERD] = {AAFL_SBINDIR, "aafl-solverd"},
    [PART_WORKER] = {AAFL_PKGLIBEXECDIR, "aafl-worker"},
    [PART_DBKEEPER] = {AAFL_PKGLIBEXECDIR, "aafl-dbkeeper"},
    [PART_PASSWD] = {AAFL_PKGLIBEXECDIR, "aafl-passwd.so"},
    [PART_MUTATOR] = {AAFL_PKGLIBEXECDIR, "aafl-mutator.so"},
    [PART_CMPLOG] = {AAFL_PKGLIBEXECDIR, "aafl-cmplog.so"},
    [PART_AUDIT] = {AAFL_PKGLIBEXECDIR, "aafl-audit.so"},
    [PART_FORK_SERVER] = {AAFL_PKGLIBEXECDIR, "aafl-forkserver.so"},
    [PART_REAPER] = {AAFL_PKGLIBEXECDIR, "aafl-reaper"},
    [PART_HARNESSD] = {AAFL_SBINDIR, "aafl-harnessd"},
    [PART_HARNESS_WORKER] = {AAFL_PKGLIBEXECDIR, "aafl-smith"},
    [PART_READER] = {AAFL_PKGLIBEXECDIR, "aafl-reader"},
    [PART_ADVISER] = {AAFL_PKGLIBEXECDIR, "aafl-adviser"},
};

/* `built` is its name in the top directory of a build tree. */
static char *find_installed(const char *directory, const char *name, const char *built, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *here = g_path_get_dirname(self);
    g_autofree char *beside = g_build_filename(here, built, NULL);
    if (g_file_test(beside, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&beside);
    /* The directories in which this program may have been installed. */
    const char *homes[] = {AAFL_BINDIR, AAFL_SBINDIR, AAFL_PKGLIBEXECDIR, here};
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        g_autofree char *way = relative_path(homes[i], directory);
        g_autofree char *relative = g_build_filename(way, name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, here);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    fail(error, "%s is neither beside %s nor in %s; install aafl again", name, self, directory);
    return NULL;
}

char *path_of_part(enum part part, GError **error)
{
    return find_installed(parts[part].directory, parts[part].name, parts[part].name, error);
}

char *path_of_shipped(const char *name, GError **error)
{
    g_autofree char *built = g_build_filename("shipped", name, NULL);
    return find_installed(AAFL_PKGDATADIR, name, built, error);
}

char *path_of_apparmor_profile(GError **error)
{
    return find_installed(AAFL_PKGDATADIR, "apparmor/aafl", "aafl.apparmor", error);
}

char *path_of_configuration(const char *name)
{
    const char *directory = g_getenv("AAFL_CONFIG_DIR");
    return g_build_filename(directory && *directory ? directory : "/etc/aafl", name, NULL);
}
