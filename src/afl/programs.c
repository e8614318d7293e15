#include "afl/programs.h"

#include <elf.h>
#include <string.h>

#include "afl/stats.h"
#include "base/child.h"
#include "base/environment.h"
#include "base/error.h"

#define HELP_SECONDS 10

char *afl_find_program(const char *name, GError **error)
{
    char *path = g_find_program_in_path(name);
    const char *installation = g_getenv("AFL_PATH");
    if (!path && installation) {
        g_autofree char *candidate = g_build_filename(installation, name, NULL);
        path = g_find_program_in_path(candidate);
    }
    if (!path)
        fail_usage(error, "%s is not in PATH; install AFL++ (Debian: afl++, Fedora: american-fuzzy-lop)", name);
    return path;
}

int afl_program_version(const char *afl_fuzz)
{
    g_autofree char *help = NULL;
    /* It sleeps for two seconds over any AFL_ variable that it does not know, such as our settings. */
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
