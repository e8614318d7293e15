#include "db/store_wait.h"

#include "common/base/log.h"
#include "common/spawn/target_environment.h"

static bool enabled;

void store_wait_enable(void)
{
    enabled = true;
}

bool store_wait_is_enabled(void)
{
    return enabled || g_getenv(DAEMON_RESTARTED);
}

bool store_wait_should_retry(const GError *error, bool *warned)
{
    if (!store_wait_is_enabled())
        return false;
    log_fields(*warned ? LEVEL_DEBUG : LEVEL_WARNING, NULL, "%s; trying again", error->message);
    *warned = true;
    return true;
}

bool store_wait_until(sd_event *loop, StoreAttemptFunc attempt, void *data, GError **error)
{
    bool warned = false;
    while (sd_event_get_exit_code(loop, &(int){0}) < 0) {
        g_autoptr(GError) cause = NULL;
        if (attempt(data, &cause))
            return true;
        if (!store_wait_should_retry(cause, &warned)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        sd_event_run(loop, (uint64_t)(STORE_WAIT_RETRY_SECONDS * G_USEC_PER_SEC));
    }
    return false;
}
