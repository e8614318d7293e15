#include "campaign/tool.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/paths.h"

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
    ChildOptions options = {
        .argv = command, .env = env, .directory = directory, .log_file = log_file, .death_signal = SIGTERM};
    tool->reaper = child_spawn(&options, error);
    tool->watch = tool->reaper ? loop_watch_child(loop, tool->reaper, on_end, data, error) : NULL;
    return tool->watch ? g_steal_pointer(&tool) : NULL;
}

void tool_free(Tool *tool)
{
    if (!tool)
        return;
    sd_event_source_disable_unref(tool->watch);
    if (tool->reaper)
        child_stop(tool->reaper, SIGTERM, 2 * REAPER_GRACE_SECONDS);
    child_free(tool->reaper);
    g_free(tool);
}

char *tool_describe_end(const Tool *tool)
{
    int status = tool->reaper->status;
    if (WIFEXITED(status) && WEXITSTATUS(status) > REAPER_SIGNAL_BASE)
        return g_strdup_printf("was killed by signal %d", WEXITSTATUS(status) - REAPER_SIGNAL_BASE);
    return child_describe_end(tool->reaper);
}
