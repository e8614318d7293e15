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
#define LONGEST_LINE_BYTES (64 << 10)

struct Service {
    sd_event *loop;
    ServiceOptions options; /* `argv`, `env` and `input` below replace what it pointed to */
    char *name, *input;
    char **argv, **env;
    Child *child;
    sd_event_source *watch;
    LineReader *lines;
    double started;
    Backoff backoff;
    Timer *restart;
};

static void release_child(Service *service)
{
    g_clear_pointer(&service->watch, sd_event_source_disable_unref);
    if (service->child)
        child_stop(service->child, SIGTERM, STOP_SECONDS);
    if (service->lines)
        line_reader_drain(service->lines);
    g_clear_pointer(&service->lines, line_reader_free);
    g_clear_pointer(&service->child, child_free);
}

static void on_child_end(void *data)
{
    Service *service = data;
    bool succeeded = child_succeeded(service->child);
    /* That comes from outside, and is no sign that the daemon cannot work. */
    bool killed = WIFSIGNALED(service->child->status) && WTERMSIG(service->child->status) == SIGKILL;
    g_autofree char *end = child_describe_end(service->child);
    release_child(service);
    if (sd_event_get_exit_code(service->loop, &(int){0}) >= 0)
        return; /* its last line has ended the command */
    double delay =
        killed ? AFTER_KILL_SECONDS : backoff_after_death(&service->backoff, seconds_now() - service->started);
    if (!succeeded && service->backoff.deaths < MOST_DEATHS_IN_A_ROW) {
        log_warning("%s %s; starting it again", service->name, end);
        timer_once(service->restart, delay);
        return;
    }
    g_autoptr(GError) error = NULL;
    if (!succeeded)
        fail(&error, "%s failed %d times in a row, and last %s; see the messages above", service->name,
             MOST_DEATHS_IN_A_ROW, end);
    service->options.on_end(error, service->options.data);
}

static bool spawn(Service *service, GError **error)
{
    const ServiceOptions *options = &service->options;
    service->started = seconds_now();
    service->child = child_spawn(&(ChildOptions){.argv = service->argv,
                                                 .env = service->env,
                                                 .input = service->input,
                                                 .out = options->on_line ? CHILD_PIPE : CHILD_NULL,
                                                 .err = CHILD_INHERIT,
                                                 .death_signal = SIGTERM},
                                 error);
    if (!service->child)
        return false;
    if (options->on_line && !(service->lines = line_reader_new(service->loop, service->child->out, LONGEST_LINE_BYTES,
                                                               options->on_line, options->data, error)))
        return false;
    service->watch = loop_watch_child(service->loop, service->child, on_child_end, service, error);
    return service->watch != NULL;
}

static void on_restart(void *data)
{
    Service *service = data;
    service->env = g_environ_setenv(service->env, DAEMON_RESTARTED, "1", true);
    g_autoptr(GError) error = NULL;
    if (!spawn(service, &error))
        service->options.on_end(error, service->options.data);
}

Service *service_start(sd_event *loop, const ServiceOptions *options, GError **error)
{
    g_autofree char *program = path_of_part(options->part, error);
    if (!program)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)options->arguments);
    g_autoptr(Service) service = g_new(Service, 1);
    *service = (Service){.loop = loop,
                         .options = *options,
                         .name = g_path_get_basename(program),
                         .input = g_strdup(options->input),
                         .argv = g_strv_builder_end(words),
                         .env = g_strdupv((char **)options->env),
                         .restart = timer_new(loop, on_restart, service)};
    return spawn(service, error) ? g_steal_pointer(&service) : NULL;
}

void service_free(Service *service)
{
    if (!service)
        return;
    release_child(service);
    timer_free(service->restart);
    g_free(service->name);
    g_free(service->input);
    g_strfreev(service->argv);
    g_strfreev(service->env);
    g_free(service);
}
