#include "campaign/afl/afl_process.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/installed_paths.h"

Tool *tool_start(sd_event *loop, char *const *argv, char *const *env, const char *directory, const char *log_file,
                 LoopFunc on_end, void *data, GError **error)
{
    g_autofree char *reaper = path_of_part(PART_REAPER, error);
    if (!reaper)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, reaper);
    g_strv_builder_addv(words, (const char **)argv);
    g_auto(GStrv) command = g_strv_builder_end(words);

    g_autoptr(Tool) tool = g_new0(Tool, 1);
    ChildOptions options = {.isolated = true,
                            .argv = command,
                            .env = env,
                            .directory = directory,
                            .log_file = log_file,
                            .death_signal = SIGTERM};
    tool->reaper = child_spawn(&options, error);
    tool->pidfd = tool->reaper ? tool->reaper->pidfd : -1;
    tool->watch = tool->reaper ? loop_watch_child(loop, tool->reaper, on_end, data, error) : NULL;
    return tool->watch ? g_steal_pointer(&tool) : NULL;
}

static int on_adopted_end(sd_event_source *source, G_GNUC_UNUSED int fd, G_GNUC_UNUSED uint32_t events, void *data)
{
    const Tool *tool = data;
    sd_event_source_set_enabled(source, SD_EVENT_OFF);
    tool->on_end(tool->data);
    return 0;
}

Tool *tool_adopt(sd_event *loop, int pidfd, LoopFunc on_end, void *data, GError **error)
{
    g_autoptr(Tool) tool = g_new(Tool, 1);
    *tool = (Tool){.pidfd = pidfd, .on_end = on_end, .data = data};
    int status = sd_event_add_io(loop, &tool->watch, pidfd, EPOLLIN, on_adopted_end, tool);
    if (status >= 0)
        return g_steal_pointer(&tool);
    fail(error, "cannot watch a fuzzer: %s", g_strerror(-status));
    return NULL;
}

void tool_signal(const Tool *tool, int signal)
{
    syscall(SYS_pidfd_send_signal, tool->pidfd, signal, NULL, 0);
}

static void stop_adopted(const Tool *tool)
{
    tool_signal(tool, SIGTERM);
    if (poll(&(struct pollfd){.fd = tool->pidfd, .events = POLLIN}, 1, 2 * REAPER_GRACE_SECONDS * 1000) <= 0)
        tool_signal(tool, SIGKILL);
    close(tool->pidfd);
}

void tool_free(Tool *tool)
{
    if (!tool)
        return;
    sd_event_source_disable_unref(tool->watch);
    if (tool->reaper)
        child_stop(tool->reaper, SIGTERM, 2 * REAPER_GRACE_SECONDS);
    else if (tool->pidfd >= 0)
        stop_adopted(tool);
    child_free(tool->reaper);
    g_free(tool);
}

char *tool_describe_end(const Tool *tool)
{
    if (!tool->reaper)
        return g_strdup("ended");
    int status = tool->reaper->status;
    if (WIFEXITED(status) && WEXITSTATUS(status) > REAPER_SIGNAL_BASE)
        return g_strdup_printf("was killed by signal %d", WEXITSTATUS(status) - REAPER_SIGNAL_BASE);
    return child_describe_end(tool->reaper);
}
