#include "common/service/supervised_daemon.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/backoff.h"
#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/spawn/target_environment.h"

#define MOST_DEATHS_IN_A_ROW 8
#define AFTER_KILL_SECONDS 0.5
#define STOP_SECONDS 30
#define POLL_SECONDS 0.1
#define LONGEST_LINE_BYTES (64 << 10)

struct SupervisedDaemon {
    sd_event *loop;
    SupervisedDaemonOptions options; /* `argv`, `env` and `input` below replace what it pointed to */
    char *name, *input;
    char **argv, **env;
    Child *child;
    sd_event_source *watch;
    LineReader *lines;
    double started;
    Backoff backoff;
    Timer *restart;
};

/* The daemon is in a session of its own, which Ctrl-C does not reach. The caller's loop has blocked the signal. */
static void stop_slowly(Child *child, double seconds)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    child_signal(child, SIGTERM);
    for (double deadline = seconds_now() + seconds; !child_wait(child, POLL_SECONDS) && seconds_now() < deadline;)
        if (sigtimedwait(&interrupt, NULL, &(struct timespec){0}) == SIGINT)
            child_signal(child, SIGINT);
    child_stop(child, SIGKILL, 0);
}

static void release_child(SupervisedDaemon *daemon)
{
    g_clear_pointer(&daemon->watch, sd_event_source_disable_unref);
    if (daemon->child && daemon->options.stop_seconds > 0)
        stop_slowly(daemon->child, daemon->options.stop_seconds);
    else if (daemon->child)
        child_stop(daemon->child, SIGTERM, STOP_SECONDS);
    if (daemon->lines)
        line_reader_drain(daemon->lines);
    g_clear_pointer(&daemon->lines, line_reader_free);
    g_clear_pointer(&daemon->child, child_free);
}

static void on_child_end(void *data)
{
    SupervisedDaemon *daemon = data;
    bool succeeded = child_succeeded(daemon->child);
    /* SIGKILL comes from outside, and is no sign that the daemon cannot work. */
    bool killed = WIFSIGNALED(daemon->child->status) && WTERMSIG(daemon->child->status) == SIGKILL;
    g_autofree char *end = child_describe_end(daemon->child);
    release_child(daemon);
    if (sd_event_get_exit_code(daemon->loop, &(int){0}) >= 0)
        return; /* the daemon's last line has ended the command */
    double delay = killed ? AFTER_KILL_SECONDS : backoff_after_death(&daemon->backoff, seconds_now() - daemon->started);
    if (!succeeded && daemon->backoff.failures < MOST_DEATHS_IN_A_ROW) {
        log_warning("%s %s; starting it again", daemon->name, end);
        timer_once(daemon->restart, delay);
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!succeeded)
        fail(&error, "%s failed %d times in a row, and last %s; see the messages above", daemon->name,
             MOST_DEATHS_IN_A_ROW, end);
    daemon->options.on_end(error, daemon->options.data);
}

static bool spawn(SupervisedDaemon *daemon, GError **error)
{
    const SupervisedDaemonOptions *options = &daemon->options;
    daemon->started = seconds_now();
    daemon->child = child_spawn(&(ChildOptions){.argv = daemon->argv,
                                                .env = daemon->env,
                                                .input = daemon->input,
                                                .out = options->on_line ? CHILD_PIPE : CHILD_NULL,
                                                .err = CHILD_INHERIT,
                                                .death_signal = SIGTERM},
                                error);
    if (!daemon->child)
        return false;
    if (options->on_line && !(daemon->lines = line_reader_new(daemon->loop, daemon->child->out, LONGEST_LINE_BYTES,
                                                              options->on_line, options->data, error)))
        return false;
    daemon->watch = loop_watch_child(daemon->loop, daemon->child, on_child_end, daemon, error);
    return daemon->watch != NULL;
}

static void on_restart(void *data)
{
    SupervisedDaemon *daemon = data;
    daemon->env = g_environ_setenv(daemon->env, DAEMON_RESTARTED, "1", true);
    g_autoptr(GError) error = NULL;
    if (!spawn(daemon, &error))
        daemon->options.on_end(error, daemon->options.data);
}

SupervisedDaemon *supervised_daemon_start(sd_event *loop, const SupervisedDaemonOptions *options, GError **error)
{
    g_autofree char *program = path_of_part(options->part, error);
    if (!program)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)options->arguments);
    g_autoptr(SupervisedDaemon) daemon = g_new(SupervisedDaemon, 1);
    *daemon = (SupervisedDaemon){.loop = loop,
                                 .options = *options,
                                 .name = g_path_get_basename(program),
                                 .input = g_strdup(options->input),
                                 .argv = g_strv_builder_end(words),
                                 .env = g_strdupv((char **)options->env),
                                 .restart = timer_new(loop, on_restart, daemon)};
    return spawn(daemon, error) ? g_steal_pointer(&daemon) : NULL;
}

void supervised_daemon_free(SupervisedDaemon *daemon)
{
    if (!daemon)
        return;
    release_child(daemon);
    timer_free(daemon->restart);
    g_free(daemon->name);
    g_free(daemon->input);
    g_strfreev(daemon->argv);
    g_strfreev(daemon->env);
    g_free(daemon);
}
