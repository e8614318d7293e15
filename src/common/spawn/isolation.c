#include "common/spawn/isolation.h"

#include <errno.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/log.h"
#include "common/spawn/namespace.h"
#include "common/spawn/sysctl.h"

static bool wanted;
static GPtrArray *hidden;

void isolation_enable(bool enabled)
{
    wanted = enabled;
}

void isolation_hide(const char *path)
{
    if (!hidden)
        hidden = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *absolute = path && *path ? g_canonicalize_filename(path, NULL) : NULL;
    if (absolute && !g_ptr_array_find_with_equal_func(hidden, absolute, g_str_equal, NULL))
        g_ptr_array_add(hidden, g_steal_pointer(&absolute));
}

bool isolation_hides(const char *real)
{
    each_of (const char, path, hidden) {
        g_autofree char *own = real_path(path);
        if (g_str_equal(own, real))
            return true;
    }
    return false;
}

static bool cover(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return true;
    return (S_ISDIR(status.st_mode) ? mount("hidden", path, "tmpfs", MS_RDONLY, "mode=0")
                                    : mount("/dev/null", path, NULL, MS_BIND, NULL)) == 0 ||
           errno == ENOENT;
}

bool isolation_enter(void)
{
    if (!namespace_enter(0))
        return false;
    each_of (const char, path, hidden)
        if (!cover(path))
            return false;
    return namespace_seal();
}

static bool try_in_child(bool (*enter)(void), GError **error)
{
    signal(SIGCHLD, SIG_DFL); /* if we inherited SIG_IGN, the kernel would reap for us */
    pid_t child = fork();
    if (child == 0)
        _exit(enter() ? 0 : errno);
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return fail_errno(error, "cannot start a process");
    if (status == 0)
        return true;
    g_autofree char *remedy = sysctl_namespace_remedy();
    return fail_usage(error,
                      "targets cannot be kept from the database and the keys (%s); %s; or set AAFL_SANDBOX=no to "
                      "accept that",
                      WIFEXITED(status) ? g_strerror(WEXITSTATUS(status)) : g_strsignal(WTERMSIG(status)), remedy);
}

bool isolation_check(GError **error)
{
    return try_in_child(isolation_enter, error);
}

bool isolation_check_host(GError **error)
{
    return try_in_child(namespace_probe, error);
}

bool isolation_applies(void)
{
    static bool checked, possible;
    if (wanted && !checked) {
        g_autoptr(GError) error = NULL;
        checked = true;
        if (!(possible = isolation_check(&error)))
            log_warning("%s", error->message);
    }
    return wanted && possible;
}
