#include "campaign/afl/afl_sync.h"

#include "common/base/duration.h"

/* This release brought AFL_NO_SYNC and a shorter timer, and no longer syncs after each entry under -D. */
#define FIRST_VERSION_SYNCING_LESS 421
#define FIRST_VERSION_WITH_TIMER_ALONE 500
#define OLD_TIMER_MINUTES 30
#define TIMER_MINUTES 20
#define MINUTE 60.0

AflSyncing afl_syncing(const AflArguments *options, char *const *env, int version)
{
    bool is_main = afl_arguments_have_any(options, "M") || version >= AFL_FIRST_VERSION_PROMOTING_ITSELF;
    const char *given = g_environ_getenv((char **)env, "AFL_SYNC_TIME");
    int64_t minutes = given ? g_ascii_strtoll(given, NULL, 10) : 0;
    if (minutes <= 0)
        minutes = version < FIRST_VERSION_SYNCING_LESS ? OLD_TIMER_MINUTES : TIMER_MINUTES;
    return (AflSyncing){
        .never = version >= FIRST_VERSION_SYNCING_LESS && g_environ_getenv((char **)env, "AFL_NO_SYNC"),
        .after_each_entry = version < FIRST_VERSION_SYNCING_LESS && afl_arguments_have_any(options, "D"),
        .after_each_cycle = version < FIRST_VERSION_WITH_TIMER_ALONE,
        .seconds = (double)minutes * MINUTE / (is_main ? 2 : 1),
    };
}

bool afl_syncing_is_slow(const AflSyncing *syncing)
{
    return syncing->never || (!syncing->after_each_entry && syncing->seconds > MINUTE);
}

char *afl_syncing_describe(const AflSyncing *syncing)
{
    static const char resume[] =
        "stop it and run aafl fuzz on the same directory, which resumes it and delivers at once";
    if (syncing->never)
        return g_strdup_printf("this afl-fuzz will import no solution, because of AFL_NO_SYNC; restart it with "
                               "AFL_SYNC_TIME=1 instead, or %s",
                               resume);
    if (syncing->after_each_entry)
        return NULL;
    g_autofree char *period = duration_format(syncing->seconds);
    return g_strdup_printf("solutions will wait for afl-fuzz to sync, which it does %severy %s; %s%s",
                           syncing->after_each_cycle ? "after a whole queue cycle or else " : "", period,
                           afl_syncing_is_slow(syncing) ? "restart it with AFL_SYNC_TIME=1, or " : "to avoid that, ",
                           resume);
}
