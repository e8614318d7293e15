#include "campaign/setup/campaign_lock.h"

#include <errno.h>

#include "common/base/error.h"
#include "common/base/files.h"

bool campaign_lock(const Plan *plan, const char *name, double patience, GError **error)
{
    g_autofree char *path = plan_state_path(plan, name), *state = g_path_get_dirname(path);
    if (!make_directory(plan->output, 0700, error) || !make_directory(state, 0700, error))
        return false;
    if (lock_file(path, patience, error) >= 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    g_clear_error(error);
    return fail_usage(error, "another aafl is at work in %s; stop it, or choose another -o", plan->output);
}
