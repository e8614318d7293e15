#include "campaign/afl/afl_programs.h"

#include <elf.h>
#include <string.h>

#include "campaign/afl/afl_stats.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/spawn/child.h"
#include "common/spawn/target_environment.h"

#define HELP_SECONDS 10

static char *find_in(const char *folder, const char *name, const char *directory)
{
    g_autofree char *relative = g_build_filename(folder, name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, directory);
    return g_find_program_in_path(path);
}

char *afl_find_program(const char *name, char *const *env, const char *directory, GError **error)
{
    const char *installation = g_environ_getenv((char **)env, "AFL_PATH"),
               *list = g_environ_getenv((char **)env, "PATH");
    g_auto(GStrv) folders = g_strsplit(list ? list : "/usr/bin:/bin", ":", -1);
    char *path = installation && *installation ? find_in(installation, name, directory) : NULL;
    for (char **folder = folders; *folder && !path; folder++)
        path = find_in(*folder, name, directory);
    if (!path)
        fail_usage(error, "%s is not in PATH; install AFL++ (Debian: afl++, Fedora: american-fuzzy-lop)", name);
    return path;
}

char *afl_find_companion(const char *name, const char *afl_fuzz, char *const *env, GError **error)
{
    g_autofree char *real = afl_fuzz ? real_path(afl_fuzz) : NULL, *folder = real ? g_path_get_dirname(real) : NULL;
    char *path = folder ? find_in(folder, name, NULL) : NULL;
    return path ? path : afl_find_program(name, env, NULL, error);
}

int afl_program_version(const char *afl_fuzz)
{
    g_autofree char *help = NULL;
    /* afl-fuzz sleeps for two seconds over any AFL_ variable that it does not know, such as our settings. */
    g_auto(GStrv) env = environment_for_target(NULL);
    child_run(&(ChildOptions){.argv = (char *[]){(char *)afl_fuzz, "-h", NULL}, .env = env}, HELP_SECONDS, &help, NULL);
    return afl_version_parse(help);
}

bool afl_check_instrumented(const char *program, const char *role, GError **error)
{
    static const char map_variable[] = "__AFL_SHM_ID"; /* afl-fuzz goes by the same sign */
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(program, false, &cause);
    if (!file)
        return fail_usage(error, "cannot read the %s (%s); check its path and permissions", role, cause->message);
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return fail_usage(error,
                          "%s %s is not an ELF program; name the instrumented binary itself, or set "
                          "AFL_SKIP_BIN_CHECK=1 to fuzz through a script",
                          role, program);
    if (!memmem(bytes, size, map_variable, strlen(map_variable)))
        return fail_usage(error,
                          "%s %s is not instrumented; build it with afl-clang-fast, or use QEMU mode "
                          "(--afl-args -Q)",
                          role, program);
    return true;
}
