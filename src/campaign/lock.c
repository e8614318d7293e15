#include "campaign/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/error.h"
#include "base/files.h"

#define RETRY_MICROSECONDS 20000

bool campaign_lock(const Plan *plan, const char *name, double patience, GError **error)
{
    g_autofree char *path = plan_state_path(plan, name), *state = g_path_get_dirname(path);
    if (!make_directory(plan->output, 0700, error) || !make_directory(state, 0700, error))
        return false;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return fail_usage(error, "cannot write %s: %s; run as its owner", path, g_strerror(errno));
    for (double deadline = seconds_now() + patience; flock(fd, LOCK_EX | LOCK_NB) < 0; g_usleep(RETRY_MICROSECONDS)) {
        if (seconds_now() >= deadline) {
            close(fd);
            return fail_usage(error, "another aafl is at work in %s; stop it, or choose another -o", plan->output);
        }
    }
    return true;
}
