#include "target/replay.h"

#include <signal.h>

enum { SIGNAL_BASE = 128 };

static bool is_crash_status(const Target *target, int status)
{
    const char *given = g_environ_getenv(target->env, "AFL_CRASH_EXITCODE");
    return given && *given && (uint8_t)g_ascii_strtoll(given, NULL, 10) == status;
}

Replay replay_input(Launcher *launcher, GBytes *input, double deadline, GError **error)
{
    g_autoptr(Process) process = process_start(launcher, input, deadline, error);
    if (!process)
        return (Replay){ENDING_NONE, 0};
    Syscall call;
    if (process_run_to_input(process, &call) && process_run_to_trap(process, &(pid_t){process->thread}))
        return (Replay){ENDING_CRASHED, SIGTRAP};
    if (process->ending == ENDING_EXITED && is_crash_status(launcher->target, process->exit_status))
        return (Replay){ENDING_CRASHED, 0};
    return (Replay){process->ending, MAX(process->exit_status - SIGNAL_BASE, 0)};
}
