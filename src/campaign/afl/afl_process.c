#include "campaign/afl/afl_process.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"

AflProcess *afl_process_start(sd_event *loop, char *const *argv, char *const *env, const char *directory,
                              const char *log_file, LoopFunc on_end, void *data, GError **error)
{
    g_autofree char *reaper = path_of_part(PART_REAPER, error);
    if (!reaper)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, reaper);
    g_strv_builder_addv(words, (const char **)argv);
    g_auto(GStrv) command = g_strv_builder_end(words);

    g_autoptr(AflProcess) process = g_new0(AflProcess, 1);
    ChildOptions options = {.isolated = true,
                            .argv = command,
                            .env = env,
                            .directory = directory,
                            .log_file = log_file,
                            .death_signal = SIGTERM};
    process->reaper = child_spawn(&options, error);
    process->pidfd = process->reaper ? process->reaper->pidfd : -1;
    process->watch = process->reaper ? loop_watch_child(loop, process->reaper, on_end, data, error) : NULL;
    return process->watch ? g_steal_pointer(&process) : NULL;
}

static int on_adopted_end(sd_event_source *source, G_GNUC_UNUSED int fd, G_GNUC_UNUSED uint32_t events, void *data)
{
    const AflProcess *process = data;
    sd_event_source_set_enabled(source, SD_EVENT_OFF);
    process->on_end(process->data);
    return 0;
}

AflProcess *afl_process_adopt(sd_event *loop, int pidfd, LoopFunc on_end, void *data, GError **error)
{
    g_autoptr(AflProcess) process = g_new(AflProcess, 1);
    *process = (AflProcess){.pidfd = pidfd, .on_end = on_end, .data = data};
    int status = sd_event_add_io(loop, &process->watch, pidfd, EPOLLIN, on_adopted_end, process);
    if (status >= 0)
        return g_steal_pointer(&process);
    fail(error, "cannot watch a fuzzer: %s", g_strerror(-status));
    return NULL;
}

void afl_process_signal(const AflProcess *process, int signal)
{
    syscall(SYS_pidfd_send_signal, process->pidfd, signal, NULL, 0);
}

static void stop_adopted(const AflProcess *process)
{
    afl_process_signal(process, SIGTERM);
    if (poll(&(struct pollfd){.fd = process->pidfd, .events = POLLIN}, 1, 2 * REAPER_GRACE_SECONDS * 1000) <= 0)
        afl_process_signal(process, SIGKILL);
    close(process->pidfd);
}

void afl_process_free(AflProcess *process)
{
    if (!process)
        return;
    sd_event_source_disable_unref(process->watch);
    if (process->reaper)
        child_stop(process->reaper, SIGTERM, 2 * REAPER_GRACE_SECONDS);
    else if (process->pidfd >= 0)
        stop_adopted(process);
    child_free(process->reaper);
    g_free(process);
}

char *afl_process_describe_end(const AflProcess *process)
{
    if (!process->reaper)
        return g_strdup("ended");
    int status = process->reaper->status;
    if (WIFEXITED(status) && WEXITSTATUS(status) > REAPER_SIGNAL_BASE)
        return g_strdup_printf("was killed by signal %d", WEXITSTATUS(status) - REAPER_SIGNAL_BASE);
    return child_describe_end(process->reaper);
}
