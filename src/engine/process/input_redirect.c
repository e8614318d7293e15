#include "engine/process/input_redirect.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "engine/process/host_syscall.h"

enum { RED_ZONE = 256 };

/* The file itself may not exist just now, so only its directory is resolved. */
static char *resolved(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path), *name = g_path_get_basename(path);
    char real[PATH_MAX];
    return realpath(directory, real) ? g_build_filename(real, name, NULL) : NULL;
}

static bool names_input(const Launcher *launcher, pid_t thread, int directory, const char *path)
{
    g_autofree char *full = g_path_is_absolute(path) ? g_strdup(path)
                            : directory == AT_FDCWD  ? g_strdup_printf("/proc/%d/cwd/%s", thread, path)
                                                     : g_strdup_printf("/proc/%d/fd/%d/%s", thread, directory, path);
    g_autofree char *named = resolved(full), *wanted = resolved(launcher->redirected_path);
    return named && g_strcmp0(named, wanted) == 0;
}

Redirection redirect_begin(const Launcher *launcher, pid_t thread, const Syscall *call, uint64_t stack_pointer)
{
    Redirection redirection = {0};
    int index = host_path_argument(call->number);
    if (!launcher->redirected_path || index < 0)
        return redirection;
    g_autofree char *memory_path = g_strdup_printf("/proc/%d/mem", thread);
    int memory = open(memory_path, O_RDWR | O_CLOEXEC);
    if (memory < 0)
        return redirection;
    char path[PATH_MAX] = "";
    size_t size = strlen(launcher->input_path) + 1;
    uint64_t copy = stack_pointer - RED_ZONE - size;
    if (pread(memory, path, sizeof path - 1, (off_t)call->args[index]) > 0 && path[0] &&
        names_input(launcher, thread, index ? (int)call->args[0] : AT_FDCWD, path) &&
        pwrite(memory, launcher->input_path, size, (off_t)copy) == (ssize_t)size &&
        host_set_argument(thread, (unsigned)index, copy))
        redirection = (Redirection){(unsigned)index + 1, call->args[index]};
    close(memory);
    return redirection;
}

void redirect_end(pid_t thread, Redirection *redirection)
{
    if (redirection->argument)
        host_restore_argument(thread, redirection->argument - 1, redirection->original);
    redirection->argument = 0;
}
